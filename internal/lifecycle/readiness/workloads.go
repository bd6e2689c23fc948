package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/cluster"
)

// releaseAnnotation is where Helm names the release that owns an object.
const releaseAnnotation = "meta.helm.sh/release-name"

// workload is a Deployment or a DaemonSet.
type workload struct {
	kind string

	Metadata struct {
		cluster.KubeMetadata
		Generation int64
	}
	Spec struct {
		Replicas       int
		Selector       struct{ MatchLabels map[string]string }
		UpdateStrategy struct{ Type string }
	}
	Status struct {
		ObservedGeneration int64
		Conditions         []cluster.KubeCondition

		Replicas, UpdatedReplicas, AvailableReplicas                    int
		DesiredNumberScheduled, UpdatedNumberScheduled, NumberAvailable int
	}
}

func (w *workload) String() string {
	return fmt.Sprintf("the %s %s/%s", w.kind, w.Metadata.Namespace, w.Metadata.Name)
}

// trouble judges as `kubectl rollout status` does. It is empty for a workload that has rolled out.
func (w *workload) trouble() string {
	s := w.Status
	wanted, updated, available := w.Spec.Replicas, s.UpdatedReplicas, s.AvailableReplicas
	if w.kind == "DaemonSet" {
		wanted, updated, available = s.DesiredNumberScheduled, s.UpdatedNumberScheduled, s.NumberAvailable
	}
	switch {
	case s.ObservedGeneration < w.Metadata.Generation:
		return "has not been taken up by its controller"
	case updated < wanted && w.Spec.UpdateStrategy.Type != "OnDelete":
		return fmt.Sprintf("has %d of %d pods in their new version", updated, wanted)
	case s.Replicas > updated:
		return "still has pods of its old version"
	case available < wanted:
		return fmt.Sprintf("has %d of %d pods available", available, wanted)
	}
	return ""
}

func workloadFaults(ctx context.Context, kube api, wanted []Workload) ([]fault, error) {
	byNamespace := map[string][]*workload{}
	var faults []fault
	for _, want := range wanted {
		if _, listed := byNamespace[want.Namespace]; !listed {
			var err error
			if byNamespace[want.Namespace], err = listWorkloads(ctx, kube, want.Namespace); err != nil {
				return nil, err
			}
		}
		found := slices.DeleteFunc(slices.Clone(byNamespace[want.Namespace]), func(w *workload) bool {
			return cmp.Or(w.Metadata.Annotations[releaseAnnotation], w.Metadata.Name) != want.Name
		})
		if len(found) == 0 {
			faults = append(faults, fault{text: fmt.Sprintf("%s/%s has no Deployment or DaemonSet; if the cluster has lost it, "+
				"`pulumi up --refresh` installs it again", want.Namespace, want.Name)})
		}
		for _, w := range found {
			if trouble := w.trouble(); trouble != "" {
				faults = append(faults, fault{text: w.String() + " " + trouble, workload: w})
			}
		}
	}
	return faults, nil
}

func listWorkloads(ctx context.Context, kube api, namespace string) ([]*workload, error) {
	var all []*workload
	for _, kind := range []struct{ name, plural string }{{"DaemonSet", "daemonsets"}, {"Deployment", "deployments"}} {
		var list struct{ Items []*workload }
		if err := kube.Get(ctx, "/apis/apps/v1/namespaces/"+namespace+"/"+kind.plural, &list); err != nil {
			return nil, err
		}
		for _, w := range list.Items {
			w.kind = kind.name
		}
		all = append(all, list.Items...)
	}
	return all, nil
}
