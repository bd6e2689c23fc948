package components

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
)

// firstConfig is what a new machine boots with. One that comes with an upgrade of Kubernetes starts on the old
// version and takes its turn in the rollout, since no component may be ahead of an API server.
func (b *builder) firstConfig(n *node) pulumi.StringOutput {
	return secretString(pulumix.Apply2Err(n.config, b.guard.BootKubernetes, func(text, version string) (string, error) {
		if version == "" {
			return text, nil
		}
		config, err := liveconfig.Parse(text)
		if err != nil {
			return "", err
		}
		return config.Text(config.ImagesOf(version))
	}))
}
