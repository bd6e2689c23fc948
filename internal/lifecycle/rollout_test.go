package lifecycle

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/observe"
)

func TestABadBackupDirectoryStopsARolloutAtOnce(t *testing.T) {
	_, err := Rollout(t.Context(), desired.Cluster{BackupDirectory: filepath.Join(os.DevNull, "backups")}, observe.Past{}, nil)
	assert.ErrorContains(t, err, "backup.directory: ")
}
