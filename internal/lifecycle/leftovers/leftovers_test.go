package leftovers_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/leftovers"
)

func TestCheck(t *testing.T) {
	check := func(ownsNetwork bool, found []string, failure error) (warnings string, err error) {
		request := leftovers.Request{OwnsNetwork: ownsNetwork, CloudQuery: json.RawMessage("{}")}
		err = leftovers.Check(t.Context(), request,
			func(context.Context, json.RawMessage) ([]string, string, error) { return found, "delete it", failure },
			func(warning string) { warnings += warning })
		return warnings, err
	}

	_, err := check(true, []string{"web"}, nil)
	assert.ErrorContains(t, err, "- web\nTo go on, delete it")

	warnings, err := check(false, []string{"web"}, nil)
	assert.NoError(t, err)
	assert.Contains(t, warnings, "will outlive the cluster")

	warnings, err = check(true, nil, errors.New("503 from the cloud"))
	assert.NoError(t, err)
	assert.Contains(t, warnings, "503 from the cloud")
}
