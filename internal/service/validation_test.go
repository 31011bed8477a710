package service_test

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/resource"
)

// Every operation is called once for each limit in its input's tags, with an input that breaks that limit alone.
func TestEveryOperationRefusesInputOutOfRange(t *testing.T) {
	f := newFixture(t)
	usual := map[reflect.Type]any{
		reflect.TypeFor[context.Context](): t.Context(),
		reflect.TypeFor[service.Scope]():   f.scope(),
		reflect.TypeFor[auth.Principal]():  auth.Operator,
		reflect.TypeFor[string]():          "acme",
	}
	tried := map[string]bool{}
	for method, operation := range reflect.ValueOf(f.Service).Methods() {
		var args []reflect.Value
		for in := range operation.Type().Ins() {
			arg := reflect.New(in).Elem()
			if value, ok := usual[in]; ok {
				arg.Set(reflect.ValueOf(value))
			}
			args = append(args, arg)
		}
		for _, arg := range args {
			breakEachLimit(arg, "", func(path string) {
				tried[method.Name+" "+path] = true
				err := errorOf(operation.Call(args))
				if method.Name == "ApplyCatalog" { // It calls an entry by its name, which is how a file lists it.
					path = strings.Replace(path, "event_types[0]", `event_types[""]`, 1)
				}
				if problem, ok := errors.AsType[*resource.Problem](err); !ok || problem.Member != path || problem.Code != "INVALID_VALUE" {
					t.Errorf("%s with %s out of range: got %v", method.Name, path, err)
				}
			})
		}
	}
	for _, known := range []string{"Keys limit", "PutMember role", "Import workspaces[0].endpoints[0].ordering"} {
		if !tried[known] {
			t.Errorf("the walk did not reach %s", known)
		}
	}
}

// errorOf returns an operation's error. One that returns an iterator yields its error first.
func errorOf(results []reflect.Value) error {
	last := results[len(results)-1]
	if last.Kind() == reflect.Func {
		for _, first := range last.Seq2() {
			last = first
			break
		}
	}
	err, _ := reflect.TypeAssert[error](last)
	return err
}

// breakEachLimit calls try while one field of a resource's value, however deep, is just outside one of its limits.
func breakEachLimit(value reflect.Value, path string, try func(path string)) {
	switch t := value.Type(); {
	case t.Kind() == reflect.Pointer:
		value.Set(reflect.New(t.Elem()))
		breakEachLimit(value.Elem(), path, try)
		value.SetZero()
	case t.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(t, 1, 1))
		breakEachLimit(value.Index(0), path+"[0]", try)
		value.SetZero()
	case t.Kind() == reflect.Struct && t.PkgPath() == reflect.TypeFor[resource.Paging]().PkgPath():
		for field, inner := range value.Fields() {
			if enum := field.Tag.Get("enum"); enum != "" && inner.Kind() == reflect.String {
				inner.SetString(strings.Split(enum, ",")[0])
			}
		}
		for field, inner := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			innerPath := strings.Trim(path+"."+name, ".")
			good := reflect.ValueOf(inner.Interface())
			for _, bad := range outOfRange(field) {
				inner.Set(bad)
				try(innerPath)
			}
			inner.Set(good)
			breakEachLimit(inner, innerPath, try)
		}
	}
}

func outOfRange(field reflect.StructField) (values []reflect.Value) {
	for _, tag := range []string{"minimum", "maximum", "maxItems", "maxProperties", "enum"} {
		text, ok := field.Tag.Lookup(tag)
		if !ok {
			continue
		}
		limit, _ := strconv.Atoi(text)
		value := reflect.New(field.Type).Elem()
		target := value
		if field.Type.Kind() == reflect.Pointer {
			value.Set(reflect.New(field.Type.Elem()))
			target = value.Elem()
		}
		switch tag {
		case "minimum":
			target.SetInt(int64(limit - 1))
			if value.IsZero() { // That would mean that the field was left out.
				target.SetInt(-1)
			}
		case "maximum":
			target.SetInt(int64(limit + 1))
		case "maxItems":
			target.Set(reflect.MakeSlice(target.Type(), limit+1, limit+1))
		case "maxProperties":
			entries := map[string]string{}
			for i := range limit + 1 {
				entries["X-"+strconv.Itoa(i)] = "1"
			}
			target.Set(reflect.ValueOf(entries))
		case "enum":
			target.SetString("unlisted")
		}
		values = append(values, value)
	}
	return values
}

func TestListsThatAreTooLongAreRefusedUnread(t *testing.T) {
	f := newFixture(t)
	_, err := f.PublishBatch(t.Context(), auth.Operator, make([]resource.BatchEvent, f.Config().MaxBatchEvents+1))
	if problem, ok := errors.AsType[*resource.Problem](err); !ok || problem.Member != "events" || problem.Code != "TOO_LARGE" {
		t.Errorf("a long batch: got %v", err)
	}
	_, err = f.Import(t.Context(), f.scope(), resource.Import{Workspaces: make([]resource.ImportedWorkspace, 1001)},
		func(int) error {
			t.Fatal("an item was decoded")
			return nil
		})
	if problem, ok := errors.AsType[*resource.Problem](err); !ok || problem.Member != "workspaces" {
		t.Errorf("a long import: got %v", err)
	}
}
