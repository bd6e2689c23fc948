package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// StatusError is a Kubernetes API server's refusal.
type StatusError struct {
	Method, Path string
	Code         int
	// Reason is the machine-readable cause, such as AlreadyExists. A reply that is no Status has none.
	Reason  string
	Message string
	// Causes holds details, such as the disruption budget that stops an eviction.
	Causes []string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s %s: %d %s", e.Method, e.Path, e.Code, http.StatusText(e.Code))
	if e.Message != "" {
		text += ": " + e.Message
	}
	for _, cause := range e.Causes {
		if !strings.Contains(text, cause) {
			text += " " + cause
		}
	}
	return text
}

// StatusCode returns the HTTP status of a [StatusError], and zero for any other error.
func StatusCode(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// IsNotFound reports whether the API server knows no such object.
func IsNotFound(err error) bool { return StatusCode(err) == http.StatusNotFound }

func newStatusError(request *http.Request, code int, body []byte) *StatusError {
	e := &StatusError{Method: request.Method, Path: request.URL.Path, Code: code}
	var status struct {
		Reason, Message string
		Details         struct{ Causes []struct{ Message string } }
	}
	if json.Unmarshal(body, &status) != nil {
		e.Message = plainMessage(string(body))
		return e
	}
	e.Reason, e.Message = status.Reason, status.Message
	for _, cause := range status.Details.Causes {
		e.Causes = append(e.Causes, cause.Message)
	}
	return e
}

// plainMessage reduces a health endpoint's report to its failed checks, and other text to its start.
func plainMessage(body string) string {
	var failed []string
	for line := range strings.Lines(body) {
		if strings.HasPrefix(line, "[-]") {
			failed = append(failed, strings.TrimSpace(line))
		}
	}
	if len(failed) > 0 {
		body = strings.Join(failed, "; ")
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(body), " "))
}
