// Package readiness waits for nodes and add-ons to work, and says why they do not.
package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

const (
	pollInterval = 2 * time.Second
	// shownFaults keeps the error of a large cluster readable.
	shownFaults = 10
)

// Request names what must work. Its JSON names are a stored format.
type Request struct {
	// Access is the operator's way in.
	Access cluster.Access `json:"access"`
	// Nodes must be Ready, and adopted by the cloud controller if there is one.
	Nodes []cluster.Node `json:"nodes"`
	// Workloads must run every pod in its newest version.
	Workloads []Workload `json:"workloads"`
	// Timeout bounds the wait.
	Timeout cluster.Duration `json:"timeout"`
}

// Workload is the Deployments and DaemonSets of a Helm release, or one of them by its own name.
type Workload struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// api is the part of the Kubernetes client that the wait uses.
type api interface {
	Get(ctx context.Context, path string, out any) error
}

// Wait returns once everything works.
func Wait(ctx context.Context, request Request, reporter cluster.Reporter) error {
	kube, err := cluster.NewKubernetes(request.Access.Authorities, request.Access.KubernetesURLs()...)
	if err != nil {
		return err
	}
	defer kube.Close()
	return wait(ctx, kube, request, reporter)
}

func wait(ctx context.Context, kube api, request Request, reporter cluster.Reporter) error {
	limited, cancel := context.WithTimeout(ctx, time.Duration(request.Timeout))
	defer cancel()
	var faults []fault
	shown := ""
	err := cluster.Poll(limited, pollInterval, func(ctx context.Context) error {
		found, err := survey(ctx, kube, request)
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
	if gaveUp, ok := errors.AsType[*cluster.GaveUpError](err); ok && !errors.Is(err, errNotYet) {
		return fmt.Errorf("the Kubernetes API at %s did not answer within %s: %w", request.Access.KubernetesURL, time.Duration(request.Timeout), gaveUp.Last)
	}
	return errors.New(explain(ctx, kube, faults, time.Duration(request.Timeout)))
}

var errNotYet = errors.New("not yet")

// fault is one thing that does not work.
type fault struct {
	text string
	// workload is set if its pods may say more.
	workload *workload
}

// survey lists the workloads' faults first, since they cause those of the nodes.
func survey(ctx context.Context, kube api, request Request) ([]fault, error) {
	faults, err := workloadFaults(ctx, kube, request.Workloads)
	if err != nil || len(request.Nodes) == 0 {
		return faults, err
	}
	var list struct{ Items []cluster.KubeNode }
	if err := kube.Get(ctx, "/api/v1/nodes", &list); err != nil {
		return nil, err
	}
	nodes := map[string]cluster.KubeNode{}
	for _, node := range list.Items {
		nodes[node.Metadata.Name] = node
	}
	for _, wanted := range request.Nodes {
		name := wanted.Name
		switch node, exists := nodes[name]; {
		case !exists:
			faults = append(faults, fault{text: "the Node " + name + " does not exist; a cloud controller deletes one whose server it cannot find"})
		case node.HasTaint(cluster.UninitializedTaint):
			faults = append(faults, fault{text: "no cloud controller has adopted the Node " + name + "; the controller's log says why"})
		case !node.Ready():
			faults = append(faults, fault{text: "the Node " + name + " is not Ready: " + node.ReadyCondition().Message})
		}
	}
	return faults, nil
}

func explain(ctx context.Context, kube api, faults []fault, waited time.Duration) string {
	lines := []string{fmt.Sprintf("the add-ons do not work after %s:", waited)}
	for _, f := range faults[:min(len(faults), shownFaults)] {
		lines = append(lines, "  - "+f.text)
		if f.workload != nil {
			for _, cause := range slices.Compact(f.workload.causes(ctx, kube)) {
				lines = append(lines, "      "+cause)
			}
		}
	}
	if more := len(faults) - shownFaults; more > 0 {
		lines = append(lines, fmt.Sprintf("  - and %d more", more))
	}
	return strings.Join(append(lines, "Correct the cause or addons.charts, or raise timeouts.addons, and deploy again."), "\n")
}
