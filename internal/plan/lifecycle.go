package plan

import (
	"cmp"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

func buildLifecycle(problems *problem.List, req LifecycleRequest) Lifecycle {
	l := Lifecycle{
		BootstrapTimeout:     parseDuration(problems, "timeouts.bootstrap", req.BootstrapTimeout, 15*time.Minute),
		NodeTimeout:          parseDuration(problems, "timeouts.node", req.NodeTimeout, 15*time.Minute),
		DrainTimeout:         parseDuration(problems, "timeouts.drain", req.DrainTimeout, 10*time.Minute),
		EndpointCheckTimeout: parseDuration(problems, "timeouts.endpointCheck", req.EndpointCheckTimeout, 5*time.Minute),
		CredentialsValidity:  parseDuration(problems, "credentialsValidity", req.CredentialsValidity, 365*24*time.Hour),
		WorkerBatchSize:      cmp.Or(req.WorkerBatchSize, 1),
		Trigger:              req.Trigger,
		BackupDirectory:      parseLocalPath(problems, "backup.directory", req.BackupDirectory),
		RestoreSnapshot:      parseLocalPath(problems, "recovery.snapshot", req.RestoreSnapshot),
		StartEmpty:           req.StartEmpty,
	}
	if l.WorkerBatchSize < 1 {
		problems.Addf("rollout.workerBatchSize", "%d workers at a time is no rollout; use 1 or more", l.WorkerBatchSize)
	}
	if l.RestoreSnapshot != "" && l.StartEmpty {
		problems.Addf("recovery", "snapshot and startEmpty contradict each other; keep one")
	}
	if strings.HasSuffix(strings.TrimSpace(req.CredentialsValidity), "M") && l.CredentialsValidity < 24*time.Hour {
		problems.Addf("credentialsValidity", "%q could mean months or minutes; write days, like 180d, or a small m for minutes", req.CredentialsValidity)
	}
	return l
}

func parseLocalPath(problems *problem.List, path, typed string) string {
	text := strings.TrimSpace(typed)
	rest, home := strings.CutPrefix(text, "~")
	switch {
	case strings.Contains(text, "://"):
		// A URL may hold a password, so it is not quoted.
		problems.Addf(path, "it is a URL; give a path on the machine that runs Pulumi, and copy the files with a tool of your own")
	case home && rest != "" && !strings.ContainsAny(rest[:1], `/\`):
		problems.Addf(path, "%q starts with another user's home; write the whole path, or start it with ~/", text)
	}
	return text
}

// parseDuration reads Go's form, such as 1h30m, and whole days, such as 90d.
func parseDuration(problems *problem.List, path, typed string, fallback time.Duration) time.Duration {
	text := strings.ToLower(strings.Join(strings.Fields(typed), ""))
	if text == "" {
		return fallback
	}
	scale := int64(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && strings.Trim(days, "0123456789") == "" {
		text, scale = days+"h", 24
	}
	const longest = 10 * 365 * 24 * time.Hour // the life of a cluster's authorities
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 || duration > longest/time.Duration(scale) {
		problems.Addf(path, "%q is not a duration of up to ten years; write one with a unit, like 90s, 15m, 8h or 30d", typed)
		return fallback
	}
	return duration * time.Duration(scale)
}
