package diagnose

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

func TestExcerptFindsTheLineThatMatters(t *testing.T) {
	flags := strings.Repeat("      --some-flag string\n                Error: an invalid argument \"x\" for this is ignored.\n", 200)
	usage := "Usage:\n  kube-apiserver [flags]\n\nGeneric flags:\n\n" + flags
	chatter := strings.Repeat("I0101 00:00:01.0 1 controller.go:1] Shutting down\n", 50)
	const failed = `E0101 00:00:00.1 1 run.go:72] "command failed" err="[enable-admission-plugins plugin \"Foo\" is unknown]"`
	for name, c := range map[string]struct{ log, want string }{
		"before the usage":      {unknownFlag + "\n" + usage, unknownFlag},
		"after the usage":       {usage + "\n" + unknownFlag + "\n", unknownFlag},
		"after a cut-off usage": {flags + unknownFlag, unknownFlag},
		"before other lines":    {failed + "\n" + chatter, failed},
		"a panic":               {"panic: boom\n\ngoroutine 1 [running]:\n" + strings.Repeat("main.f()\n\t/f.go:1\n", 20), "panic: boom"},
	} {
		t.Run(name, func(t *testing.T) {
			var framed strings.Builder
			for line := range strings.Lines(c.log) {
				framed.WriteString("2026-01-01T00:00:00.123456789Z stderr F " + line)
			}
			lines := excerpt(splitLog(framed.String()))
			assert.Equal(t, "| "+c.want, lines[0])
			assert.LessOrEqual(t, len(lines), shownLogLines+2)
			assert.NotContains(t, strings.Join(lines, "\n"), "some-flag")
		})
	}
	assert.Regexp(t, badSetting, failed)
}

func TestSplitLogJoinsPartialLines(t *testing.T) {
	assert.Equal(t, []string{"one line"}, splitLog("2026-01-01T00:00:00Z stderr P one \n2026-01-01T00:00:00Z stderr F line\n"))
}

func TestReadPodTellsAnOldPodFromItsSuccessor(t *testing.T) {
	var spec corev1.PodStatus
	require.NoError(t, json.Unmarshal([]byte(`{"startTime": "2026-01-01T00:00:10Z", "containerStatuses": [{
		"name": "kube-apiserver", "restartCount": 3,
		"state": {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 40s"}},
		"lastState": {"terminated": {"exitCode": 1, "reason": "Error", "containerID": "containerd://abc",
			"startedAt": "2026-01-01T00:00:40Z", "finishedAt": "2026-01-01T00:00:41Z"}}}]}`), &spec))
	started := time.Date(2026, 1, 1, 0, 0, 10, 0, time.UTC)

	p, container := readPod(spec, started.Add(300*time.Millisecond))
	assert.Equal(t, "abc", container)
	assert.Equal(t, pod{
		current: true, restarts: 3, waiting: "CrashLoopBackOff: back-off 40s",
		crash: &crash{exitCode: 1, reason: "Error", lasted: time.Second},
	}, p)

	p, _ = readPod(spec, started.Add(time.Second))
	assert.False(t, p.current, "the manifest is newer than the pod")
	p, _ = readPod(spec, time.Time{})
	assert.False(t, p.current, "the manifest is unknown")
}

var nodeWithSecrets = desired.Node{Name: "cp-1", Config: `
machine:
  token: machine-token
  env: {HTTPS_PROXY: from-the-environment}
  files: [{content: "first line of a file\nsecond line"}]
cluster:
  apiServer: {extraArgs: {oidc-client-secret: hunter2hunter2, cloud-provider: external}}
---
kind: RegistryAuthConfig
password: second-document
`}

func TestRedactor(t *testing.T) {
	redact := newRedactor([]desired.Node{nodeWithSecrets})
	for text, want := range map[string]string{
		`invalid argument "hunter2hunter2" for "--oidc-client-secret"`: `invalid argument "[redacted]" for "--oidc-client-secret"`,
		"machine-token from-the-environment second-document":           "[redacted] [redacted] [redacted]",
		"near first line of a file":                                    "near [redacted]",
		"joining with abcdef.0123456789abcdef":                         "joining with [redacted]",
		"https://user:pw@mirror.example/v2":                            "https://[redacted]@mirror.example/v2",
		`FLAG: --db-password="swordfish"`:                              `FLAG: --db-password="[redacted]"`,
		"key: LS0tLS1CRUdJTiBFRDI1NTE5IFBSSVZBVEUgS0VZ":                "key: [redacted]",
		"-----BEGIN EC PRIVATE KEY-----\nMHcC":                         "[redacted]",
		"an \x1b[2Jescape":                                             "an  [2Jescape",
		"unknown flag: --cloud-provider=external":                      "unknown flag: --cloud-provider=external",
	} {
		assert.Equal(t, want, redact.line(text))
	}
}

func TestConfigRejected(t *testing.T) {
	for name, c := range map[string]struct{ message, says, never string }{
		"invalid":        {"1 error occurred:\n\t* specified install disk does not exist: \"/dev/sdz\"\n\n", "/dev/sdz", "rpc error"},
		"quoting":        {`bad value "hunter2hunter2"`, "bad value", "hunter2"},
		"with a diff":    {"this config change can't be applied in immediate mode\ndiff:\n- old: former-secret", "immediate mode", "former-secret"},
		"unknown keys":   {"unknown keys found during decoding:\nmachine:\n    novel: private-value\n", "machine.novel", "private-value"},
		"unknown blocks": {"unknown keys found during decoding:\nnovel: |\n    private-line: x\n", "novel", "private-line"},
	} {
		t.Run(name, func(t *testing.T) {
			err := ConfigRejected(nodeWithSecrets, status.Error(codes.InvalidArgument, c.message))
			assert.True(t, poll.IsPermanent(err))
			assert.ErrorContains(t, err, "rejected its config")
			assert.ErrorContains(t, err, c.says)
			assert.NotContains(t, err.Error(), c.never)
		})
	}
}
