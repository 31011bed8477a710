package service

import "context"

func (s *Service) relayOutbox(context.Context) {}
