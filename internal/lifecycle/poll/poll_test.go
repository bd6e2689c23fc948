package poll_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

func TestUntilKeepsTheLastWholeAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		attempts := 0
		err := poll.Until(ctx, time.Second, func(ctx context.Context) error {
			if attempts++; attempts < 3 {
				return io.EOF
			}
			<-ctx.Done()
			return ctx.Err()
		})
		assert.ErrorIs(t, err, io.EOF)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}
