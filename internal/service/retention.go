package service

import "context"

func (s *Service) prune(context.Context) {}
