package cluster

import (
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/steps"
)

// credentials are the administrator's, and the further ones by name.
type credentials struct {
	admin                     *steps.CredentialsState
	kubeconfigs, talosconfigs map[string]pulumi.StringOutput
}

// issueCredentials waits for no node, so that a failed deployment leaves fresh ones in the state.
func (b booted) issueCredentials() (credentials, error) {
	issue := func(name string, holder *pki.Holder, validity time.Duration) (*steps.CredentialsState, error) {
		return steps.NewCredentials(b.scope.Ctx, name, steps.CredentialsArgs{
			Authorities:      b.keys.authorities(),
			Holder:           holder,
			ClusterName:      b.spec.Plan.Name,
			KubernetesURL:    b.endpoint.ExternalURL,
			ControlPlaneURLs: b.endpoint.MemberURLs,
			TalosHosts:       b.endpoint.TalosExternal,
			TalosNode:        b.nodes[0].reserved.Address,
			Validity:         desired.Duration(validity),
		}, b.after()...)
	}
	settings := b.spec.Plan.Lifecycle
	all := credentials{kubeconfigs: map[string]pulumi.StringOutput{}, talosconfigs: map[string]pulumi.StringOutput{}}
	for _, c := range settings.Credentials {
		issued, err := issue(b.scope.Child("credentials", c.Key), &c.Holder, c.Validity)
		if err != nil {
			return all, err
		}
		if c.UsesKubernetes() {
			all.kubeconfigs[c.Name] = issued.Kubeconfig
		}
		if c.TalosRole != "" {
			all.talosconfigs[c.Name] = issued.Talosconfig
		}
	}
	var err error
	all.admin, err = issue(b.scope.Child("credentials"), nil, settings.CredentialsValidity)
	return all, err
}

// allOnce is [once] for each of some secrets.
func allOnce(step pulumi.Resource, secrets map[string]pulumi.StringOutput) pulumi.StringMapOutput {
	all := pulumi.StringMap{}
	for name, secret := range secrets {
		all[name] = once(step, secret)
	}
	return pulumi.ToSecret(all).(pulumi.StringMapOutput)
}
