// Package aws_test runs the package against the lab's AWS, with the real provider.
package aws_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/aws"
	"github.com/hatalos/pulumi-hatalos/tests/lab/stack"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

func TestMain(m *testing.M) {
	lab.Main(m, stack.Tools(append(aws.Tools(), tools.KubernetesPlugin)...)...)
}

// TestAWS tells its stories side by side in one account. They mostly wait for the provider, and sharing the account
// shows that their names do not clash.
func TestAWS(t *testing.T) {
	cloud := aws.Start(t, lab.New(t))

	var running sync.WaitGroup
	for name, story := range map[string]func(*testing.T, *aws.Cloud){
		"controls": controls,
		"nlb":      nlb,
		"elb":      elb,
		"own-vpc":  inOwnVPC,
		"pair-nlb": pairAlone("nlb", "203.0.113.30"),
		"pair-elb": pairAlone("elb", "203.0.113.40"),
	} {
		// Unlike t.Parallel, this is not limited to the number of processors.
		running.Go(func() { t.Run(name, func(t *testing.T) { story(t, cloud) }) })
	}
	running.Wait()

	if !t.Failed() {
		var left []string
		for _, r := range cloud.Resources(t) {
			left = append(left, r.Kind+" "+r.ID)
		}
		assert.Empty(t, left, "left in the account after every stack was destroyed")
	}
}
