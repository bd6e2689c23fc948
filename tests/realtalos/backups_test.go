package realtalos

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hatalos/pulumi-hatalos/tests/lab"
	"github.com/hatalos/pulumi-hatalos/tests/lab/s3"
	"github.com/hatalos/pulumi-hatalos/tests/lab/tools"
)

const backupBlock = `
url: s3://backups/etcd?endpoint=http://192.168.10.1:8333
accessKeyId: lab
secretAccessKey: ${bucketSecret}
schedule: "* * * * *"
keep: 2
`

func (c *cluster) snapshots(t *testing.T, pattern string) []string {
	names := strings.Fields(c.store.Rclone(t, "lsf", "--recursive", "--files-only", "--include", pattern, "store:backups/etcd"))
	slices.Sort(names)
	return names
}

func scheduledBackups(t *testing.T, c *cluster) {
	c.store = s3.Start(c.owner, c.lab, c.rack.Operator, "backups")
	const foreign = "hand-made-000000000000/etcd-20200101T000000.000Z-scheduled.snapshot.bin"
	c.store.Rclone(t, "copyto", c.file(t, "of another cluster"), "store:backups/etcd/"+foreign)
	c.Set(t, "config.bucketSecret", "{type: string, secret: true}")
	c.SetInput(t, "backup", backupBlock)
	c.SetSecret(t, "bucketSecret", "a-wrong-one")
	assert.Contains(t, c.Fails(t, "up", "--skip-preview").Errors(), "backup.url: the bucket backups at 192.168.10.1:8333")
	c.SetSecret(t, "bucketSecret", s3.SecretAccessKey)
	c.deploy(t)
	before := c.snapshots(t, "*-before-*")
	require.Len(t, before, 1, "the control plane took a config")

	// These two are from a clock that was far ahead, and must not push a new snapshot out.
	folder := path.Dir(before[0])
	for _, year := range []string{"2098", "2099"} {
		c.store.Rclone(t, "copyto", "store:backups/etcd/"+before[0], "store:backups/etcd/"+folder+"/etcd-"+year+"0101T000000.000Z-scheduled.snapshot.bin")
	}
	c.clients.MustKubectl(t, "create", "secret", "generic", "precious", "--from-literal=word=kept")
	c.ledger.Stop()
	written := folder + "/etcd-" + time.Now().Add(15*time.Second).UTC().Format("20060102T150405")
	var newest string
	lab.Eventually(t, 4*time.Minute, "a snapshot by the schedule", func() error {
		kept := c.snapshots(t, folder+"/*-scheduled.*")
		if len(kept) != 2 || kept[0] < written || strings.Contains(kept[0], "2098") {
			return fmt.Errorf("the bucket has %v", kept)
		}
		newest = kept[0]
		return nil
	})
	assert.Subset(t, c.snapshots(t, "*.bin"), []string{foreign, before[0]})
	assert.NotContains(t, c.store.Rclone(t, "cat", "store:backups/etcd/"+newest), "/registry/")
	for _, name := range []string{before[0], newest} {
		assert.Contains(t, c.decryptByHand(t, name), "/registry/secrets/")
	}
	c.RequireNoLeaks(t, s3.SecretAccessKey)
}

// decryptByHand runs the commands that the docs give.
func (c *cluster) decryptByHand(t *testing.T, name string) string {
	root, err := tools.Root()
	require.NoError(t, err)
	page, err := os.ReadFile(filepath.Join(root, "docs", "backups.md"))
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```sh\n(keys=.*?)```").FindSubmatch(page)
	require.NotNil(t, script)

	var outputs struct{ Secrets string }
	c.Outputs(t, &outputs)
	shell := exec.CommandContext(t.Context(), "sh", "-ec", string(script[1]))
	shell.Dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(shell.Dir, "secrets.yaml"), []byte(outputs.Secrets), 0o600))
	c.store.Rclone(t, "copyto", "store:backups/etcd/"+name, filepath.Join(shell.Dir, "encrypted", "etcd.snapshot.bin"))
	output, err := shell.CombinedOutput()
	require.NoError(t, err, string(output))
	snapshot, err := os.ReadFile(filepath.Join(shell.Dir, "etcd.snapshot"))
	require.NoError(t, err)
	return string(snapshot)
}

func restoreFromBucket(t *testing.T, c *cluster) {
	for _, name := range c.controlPlanes {
		require.NoError(t, c.machines[name].Wipe())
		require.NoError(t, c.machines[name].Start())
	}
	c.LoseState(t)
	c.SetInput(t, "backup.schedule", `"@yearly"`)
	c.SetInput(t, "recovery.snapshot", "s3://backups/etcd/hand-made-000000000000/absent?endpoint=%s", c.store.Endpoint)
	assert.Contains(t, c.Fails(t, "preview").Errors(), "recovery.snapshot: s3://backups/etcd/hand-made-000000000000/absent")
	c.SetInput(t, "recovery.snapshot", "latest")
	assert.Regexp(t, `recovery.snapshot is s3://backups/etcd/hand-made-\w+/etcd-20[^9]\S*-scheduled`, c.Up(t).Output)
	c.requireWhole(t)
	c.ledger.RequireNothingLost(t, c.clients)
	assert.Equal(t, "a2VwdA==", c.clients.MustKubectl(t, "get", "secret", "precious", "-o", "jsonpath={.data.word}"))
	c.web.Ask(t)

	c.SetInput(t, "backup", "null")
	c.SetInput(t, "recovery", "null")
	c.Up(t, "--skip-preview")
	c.clients.MustKubectl(t, "--request-timeout=0", "wait", "--timeout=2m", "--for=delete", "namespace/hatalos-backup")
	c.RequireNoLeaks(t, s3.SecretAccessKey)
}
