package steps

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
)

// Credentials issues each client config anew only when it must, since every change to a kubeconfig
// reaches the providers that use it.
var Credentials = plugin.Resource[CredentialsInputs, CredentialsOutputs]{
	Token: "hatalos:index:Credentials",
	Outdated: func(change *credentialsChange, differs bool) bool {
		return differs || nearExpiry(change)
	},
	Apply: applyCredentials,
}

type credentialsChange = plugin.Change[CredentialsInputs, CredentialsOutputs]

// CredentialsInputs issue a cluster's kubeconfig and talosconfig, and renew them before they expire.
type CredentialsInputs struct {
	// Authorities sign the certificates.
	Authorities pki.Authorities `json:"authorities" schema:"secret"`
	// Holder is whom they are for. It is nil for the administrator.
	Holder *pki.Holder `json:"holder,omitempty"`
	// ClusterName names the contexts.
	ClusterName string `json:"clusterName"`
	// KubernetesURL is the kubeconfig's server.
	KubernetesURL string `json:"kubernetesUrl"`
	// ControlPlaneURLs each get a further context in the kubeconfig, by name, where the server is one of them.
	ControlPlaneURLs map[string]string `json:"controlPlaneUrls,omitempty"`
	// TalosHosts are the talosconfig's endpoints.
	TalosHosts []string `json:"talosHosts"`
	// TalosNode is the node that talosctl asks when none is named.
	TalosNode string `json:"talosNode"`
	// Validity is how long a certificate lasts.
	Validity desired.Duration `json:"validity"`
}

// CredentialsOutputs are the client configs. Each is nil in a preview that would issue it.
type CredentialsOutputs struct {
	// Kubeconfig is empty for a holder that has only a Talos role.
	Kubeconfig *string `json:"kubeconfig" schema:"secret"`
	// Talosconfig is empty for a holder without a Talos role.
	Talosconfig *string `json:"talosconfig" schema:"secret"`
	// NotAfter is when both expire.
	NotAfter *time.Time `json:"notAfter"`
}

func nearExpiry(change *credentialsChange) bool {
	return inLastThird(change.State.NotAfter, change.New.Validity)
}

// inLastThird scales with the validity, so that short-lived certificates do not differ on every run.
func inLastThird(notAfter *time.Time, validity desired.Duration) bool {
	return notAfter == nil || time.Until(*notAfter) < time.Duration(validity)/3
}

func applyCredentials(_ context.Context, change *credentialsChange) (CredentialsOutputs, error) {
	old, next, outputs := change.Old, change.New, change.State
	if old == nil || nearExpiry(change) || old.Authorities != next.Authorities || old.ClusterName != next.ClusterName ||
		old.Validity != next.Validity || !reflect.DeepEqual(old.Holder, next.Holder) {
		outputs = CredentialsOutputs{}
	} else {
		if old.KubernetesURL != next.KubernetesURL || !maps.Equal(old.ControlPlaneURLs, next.ControlPlaneURLs) {
			outputs.Kubeconfig = nil
		}
		if !slices.Equal(old.TalosHosts, next.TalosHosts) || old.TalosNode != next.TalosNode {
			outputs.Talosconfig = nil
		}
	}
	if change.Preview {
		return outputs, nil
	}

	if outputs.NotAfter == nil {
		outputs.NotAfter = new(time.Now().Add(time.Duration(next.Validity)).UTC().Truncate(time.Second))
	}
	holder := ptr.Deref(next.Holder, pki.Admin)
	var kubeconfig, talosconfig string
	var kubernetesErr, talosErr error
	if outputs.Kubeconfig == nil && holder.UsesKubernetes() {
		kubeconfig, kubernetesErr = next.Authorities.Kubeconfig(holder, next.ClusterName, next.KubernetesURL, next.ControlPlaneURLs, *outputs.NotAfter)
	}
	if outputs.Talosconfig == nil && holder.TalosRole != "" {
		talosconfig, talosErr = next.Authorities.Talosconfig(holder, next.ClusterName, next.TalosHosts, []string{next.TalosNode}, *outputs.NotAfter)
	}
	outputs.Kubeconfig, outputs.Talosconfig = cmp.Or(outputs.Kubeconfig, &kubeconfig), cmp.Or(outputs.Talosconfig, &talosconfig)
	return outputs, errors.Join(kubernetesErr, talosErr)
}

// CredentialsArgs mirror [CredentialsInputs].
type CredentialsArgs struct {
	Authorities      pulumi.Input       `json:"authorities"`
	Holder           *pki.Holder        `json:"holder,omitempty"`
	ClusterName      string             `json:"clusterName"`
	KubernetesURL    pulumi.StringInput `json:"kubernetesUrl"`
	ControlPlaneURLs pulumi.StringMap   `json:"controlPlaneUrls,omitempty"`
	TalosHosts       pulumi.StringArray `json:"talosHosts"`
	TalosNode        pulumi.StringInput `json:"talosNode"`
	Validity         desired.Duration   `json:"validity"`
}

// CredentialsState mirrors [CredentialsOutputs].
type CredentialsState struct {
	pulumi.CustomResourceState
	Kubeconfig  pulumi.StringOutput `pulumi:"kubeconfig"`
	Talosconfig pulumi.StringOutput `pulumi:"talosconfig"`
}

// NewCredentials registers the step.
func NewCredentials(ctx *pulumi.Context, name string, args CredentialsArgs, opts ...pulumi.ResourceOption) (*CredentialsState, error) {
	state := &CredentialsState{}
	return state, register(ctx, Credentials.Token, name, args, state, opts)
}
