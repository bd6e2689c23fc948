package lookup_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/providers/openstack/internal/lookup"
)

func TestARateLimitNamesItsSetting(t *testing.T) {
	limited := errors.New("1 error occurred:\n\t* Expected HTTP response code [200] when accessing [GET /v2.0/networks], but got 429 instead")
	assert.Contains(t, lookup.Explain(limited), "pulumi config set openstack:maxRetries")
}
