// Package readiness waits for nodes and add-ons to work, and says why they do not.
package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

const (
	pollInterval = 2 * time.Second
	// shownFaults keeps the error of a large cluster readable.
	shownFaults = 10
)

// Request names what must work. Its JSON names are a stored format.
type Request struct {
	// Access is the operator's way in.
	Access desired.Access `json:"access"`
	// Nodes must be Ready, and adopted by the cloud controller if there is one.
	Nodes []desired.Node `json:"nodes"`
	// Workloads must run every pod in its newest version.
	Workloads []Workload `json:"workloads"`
	// Timeout bounds the wait.
	Timeout desired.Duration `json:"timeout"`
}

// Workload is the Deployments and DaemonSets of a Helm release, or one of them by its own name.
type Workload struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Wait returns once everything works.
func Wait(ctx context.Context, request Request, reporter diagnose.Reporter) error {
	client, err := request.Access.Kubernetes()
	if err != nil {
		return err
	}
	return wait(ctx, client, request, reporter)
}

func wait(ctx context.Context, client *kube.Client, request Request, reporter diagnose.Reporter) error {
	limited, cancel := context.WithTimeout(ctx, time.Duration(request.Timeout))
	defer cancel()
	var faults []fault
	shown := ""
	err := poll.Until(limited, pollInterval, func(ctx context.Context) error {
		found, err := survey(ctx, client, request)
		if err != nil {
			return err
		}
		if faults = found; len(faults) == 0 {
			return nil
		}
		if faults[0].text != shown {
			shown = faults[0].text
			reporter.Status("waiting: " + shown)
		}
		return errNotYet
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	if gaveUp, ok := errors.AsType[*poll.GaveUpError](err); ok && !errors.Is(err, errNotYet) {
		return fmt.Errorf("the Kubernetes API at %s did not answer within %s: %w", request.Access.KubernetesURL, time.Duration(request.Timeout), gaveUp.Last)
	}
	return errors.New(explain(ctx, client, faults, time.Duration(request.Timeout)))
}

var errNotYet = errors.New("not yet")

// fault is one thing that does not work.
type fault struct {
	text string
	// workload is set if its pods may say more.
	workload *workload
}

// survey lists the workloads' faults first, since they cause those of the nodes.
func survey(ctx context.Context, client *kube.Client, request Request) ([]fault, error) {
	list, err := client.Core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	// A worker that is dead or skipped is the rollout's concern, and no fault of an add-on.
	nodes, dead := map[string]*corev1.Node{}, int32(0)
	for _, node := range list.Items {
		if nodes[node.Name] = &node; kube.Lost(&node) {
			dead++
		}
	}
	faults, err := workloadFaults(ctx, client, request.Workloads, dead)
	if err != nil {
		return nil, err
	}
	for _, wanted := range request.Nodes {
		name := wanted.Name
		switch node, exists := nodes[name]; {
		case wanted.Skipped || exists && kube.Lost(node) && !wanted.ControlPlane():
		case !exists:
			faults = append(faults, fault{text: "the Node " + name + " does not exist; a cloud controller deletes one whose server it cannot find"})
		case kube.Unadopted(node):
			faults = append(faults, fault{text: "no cloud controller has adopted the Node " + name + "; the controller's log says why"})
		case !kube.Ready(node):
			faults = append(faults, fault{text: "the Node " + name + " is not Ready: " + kube.ReadyCondition(node).Message})
		}
	}
	return faults, nil
}

func explain(ctx context.Context, client *kube.Client, faults []fault, waited time.Duration) string {
	lines := []string{fmt.Sprintf("the add-ons do not work after %s:", waited)}
	for _, f := range faults[:min(len(faults), shownFaults)] {
		lines = append(lines, "  - "+f.text)
		if f.workload != nil {
			for _, cause := range slices.Compact(f.workload.causes(ctx, client)) {
				lines = append(lines, "      "+cause)
			}
		}
	}
	if more := len(faults) - shownFaults; more > 0 {
		lines = append(lines, fmt.Sprintf("  - and %d more", more))
	}
	return strings.Join(append(lines, "Correct the cause or addons.charts, or raise timeouts.addons, and deploy again."), "\n")
}
