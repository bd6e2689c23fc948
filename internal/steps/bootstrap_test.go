package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bootstrap"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func fromSnapshot(path string) BootstrapInputs {
	return BootstrapInputs{Request: bootstrap.Request{Snapshot: path}}
}

func TestBootstrapRunsAgainOnlyWhenRecoveryIsNewlyAskedFor(t *testing.T) {
	none, empty := BootstrapInputs{}, BootstrapInputs{StartEmpty: true}
	for _, c := range []struct {
		old, next BootstrapInputs
		want      bool
	}{
		{none, none, false},
		{none, fromSnapshot("a"), true},
		{fromSnapshot("a"), fromSnapshot("a"), false},
		{fromSnapshot("a"), fromSnapshot("b"), true},
		{fromSnapshot("a"), none, false},
		{none, empty, true},
		{empty, empty, false},
	} {
		assert.Equal(t, c.want, Bootstrap.Outdated(&bootstrapChange{Old: &c.old, New: c.next}, true), c)
	}
}

func TestASnapshotMustExistOnlyWhenItIsUsed(t *testing.T) {
	var problems problem.List
	checkBootstrap(&bootstrapChange{Old: new(fromSnapshot("gone.db")), New: fromSnapshot("gone.db")}, &problems)
	assert.NoError(t, problems.Err())
	checkBootstrap(&bootstrapChange{New: fromSnapshot("gone.db")}, &problems)
	assert.ErrorContains(t, problems.Err(), `recovery.snapshot: "gone.db" is not a file`)
}
