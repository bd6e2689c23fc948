package act

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/liveconfig"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/planner"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/snapshot"
)

// backUp saves a snapshot before a step that puts a control plane or the stored data at risk.
func (a *Actor) backUp(ctx context.Context, s *observe.Survey, step planner.Step) error {
	if a.Want.BackupDirectory == "" && a.Want.Bucket == nil || s.Voter == nil || !risky(step) {
		return nil
	}
	subject := s.Nodes[step.Nodes[0].Address]
	name := snapshotName(string(step.Action), subject)
	source := s.Voter
	goal := a.Goal(diagnose.Etcd, "a snapshot of etcd from "+source.String(), source)
	err := diagnose.Wait(ctx, goal, func(ctx context.Context) error {
		_, err := a.save(ctx, source, name)
		return err
	})
	if err != nil {
		return fmt.Errorf("backup: %s was left alone, since no snapshot could be saved first: %w", subject, err)
	}
	return nil
}

// risky leaves out the components that store nothing, and the removal of a node that has left etcd.
func risky(step planner.Step) bool {
	subject := step.Nodes[0]
	switch step.Action {
	case planner.Join, planner.Configure, planner.Upgrade:
		return subject.ControlPlane
	case planner.RemoveMember, planner.Remove:
		return subject.Membership != planner.NoMember
	default:
		return step.Component == liveconfig.APIServer
	}
}

// snapshotName sorts by time, and says what the snapshot came before.
func snapshotName(before string, n *observe.Node) string {
	return fmt.Sprintf("etcd-%s-before-%s-%s.snapshot", time.Now().UTC().Format("20060102T150405.000Z"), before, url.PathEscape(n.String()))
}

// save puts a snapshot in each place that the program names, and returns those where it succeeded.
func (a *Actor) save(ctx context.Context, source *observe.Node, name string) (saved []string, failures error) {
	api := a.Talos.Node(source.Address)
	note := func(place string, err error) {
		if failures = errors.Join(failures, err); err == nil {
			saved = append(saved, place)
		}
	}
	if a.Want.BackupDirectory != "" {
		path := filepath.Join(snapshot.LocalPath(a.Want.BackupDirectory), name)
		note(path, snapshot.Save(ctx, api, path, a.Timeout))
	}
	if a.Want.Bucket != nil {
		note(snapshot.Store(ctx, api, *a.Want.Bucket, name, a.Timeout))
	}
	return saved, failures
}

// SaveSurvivors returns the advice for a cluster without quorum. A member still gives a snapshot then.
func (a *Actor) SaveSurvivors(ctx context.Context) string {
	lines := []string{"etcd has no quorum. Wipe nothing yet: a control plane that is left may hold the last copy of the data."}
	for _, n := range a.Nodes {
		if n.Report == nil || !n.Report.Etcd.HasData {
			continue
		}
		if saved, _ := a.save(ctx, n, snapshotName("recovery", n)); len(saved) > 0 {
			lines = append(lines, fmt.Sprintf("The data of %s was saved to %s.", n, strings.Join(saved, " and ")))
		} else {
			lines = append(lines, fmt.Sprintf("Save the data of %s with %s.", n, snapshot.SaveCommands(n.Address)))
		}
	}
	return strings.Join(append(lines, "Bring a majority of the control planes back. If they are gone for good and you have a snapshot, "+
		"wipe or replace the rest and set recovery.snapshot."), "\n")
}
