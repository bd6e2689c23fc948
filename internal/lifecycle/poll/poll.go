// Package poll repeats an attempt until it works, or cannot.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Until calls attempt at once and then at every interval, until it returns nil or a [Permanent] error.
// When ctx ends first, the error wraps both the context's error and the last attempt's.
func Until(ctx context.Context, interval time.Duration, attempt func(context.Context) error) error {
	var last error
	for {
		err := attempt(ctx)
		if err == nil || IsPermanent(err) {
			return err
		}
		// An attempt that the deadline cut short says less than the one before it.
		if last == nil || !expired(ctx) {
			last = err
		}
		select {
		case <-ctx.Done():
			return &GaveUpError{Reason: ctx.Err(), Last: last}
		case <-time.After(interval):
		}
	}
}

// expired also reads the clock, since a dial or a server may notice the deadline before ctx does.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ctx.Err() != nil || ok && !time.Now().Before(deadline)
}

// GaveUpError is what [Until] returns when its context ends.
type GaveUpError struct {
	// Reason is the context's error, and Last that of the last whole attempt.
	Reason, Last error
}

func (e *GaveUpError) Error() string { return fmt.Sprintf("%v: %v", e.Reason, e.Last) }

func (e *GaveUpError) Unwrap() []error { return []error{e.Reason, e.Last} }

// Permanent marks an error that trying again cannot cure. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether [Permanent] marked the error, or one that it wraps.
func IsPermanent(err error) bool { return errors.As(err, &permanentError{}) }

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Pause waits for a time, or until ctx ends.
func Pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
