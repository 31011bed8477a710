package service

import "github.com/hookline/hookline/internal/store"

func checkSources(*store.Edit, []string) error { return nil }
