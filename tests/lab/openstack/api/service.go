package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
)

// Service is one of the cloud's APIs. Paths are relative to its versioned URL.
type Service struct {
	client *gophercloud.ServiceClient
}

// Offered reports whether the cloud has the service. Only Octavia and Cinder may be missing.
func (s Service) Offered() bool { return s.client != nil }

// Fields is a JSON object in a request.
type Fields map[string]any

// Post sends a body, and decodes the answer into result unless that is nil.
func (s Service) Post(ctx context.Context, path string, body Fields, result any) error {
	return s.request(ctx, http.MethodPost, path, gophercloud.RequestOpts{JSONBody: body, JSONResponse: result})
}

// Put changes a resource.
func (s Service) Put(ctx context.Context, path string, body Fields) error {
	return s.request(ctx, http.MethodPut, path, gophercloud.RequestOpts{JSONBody: body})
}

// Delete asks for a resource's deletion, and reports whether it was gone already.
func (s Service) Delete(ctx context.Context, path string) (gone bool, err error) {
	err = s.request(ctx, http.MethodDelete, path, gophercloud.RequestOpts{})
	if gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
		return true, nil
	}
	return false, err
}

func (s Service) request(ctx context.Context, method, path string, options gophercloud.RequestOpts) error {
	if !s.Offered() {
		return fmt.Errorf("%s %s: the cloud has no such service", method, path)
	}
	options.OkCodes = []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}
	_, err := s.client.Request(ctx, method, s.client.ServiceURL(path), &options) //nolint:bodyclose // The client does.
	return err
}

// get reads the value under a key of the answer.
func get[T any](ctx context.Context, service Service, path, key string) (value T, err error) {
	var answer map[string]json.RawMessage
	if err := service.request(ctx, http.MethodGet, path, gophercloud.RequestOpts{JSONResponse: &answer}); err != nil {
		return value, err
	}
	if err := json.Unmarshal(answer[key], &value); err != nil {
		return value, fmt.Errorf("reading %s: %w", path, err)
	}
	return value, nil
}

// list reads the first page of a collection, which holds up to 1000 items.
func list[T any](ctx context.Context, service Service, path, key string) ([]T, error) {
	return get[[]T](ctx, service, path, key)
}
