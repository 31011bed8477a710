package service

import "context"

func (s *Service) sendMail(context.Context) {}
