package plan

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/ptr"

	"github.com/hatalos/pulumi-hatalos/internal/input"
	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const (
	defaultKeep = 30
	// AmazonS3 is the store of a URL that names none.
	AmazonS3 = "s3.amazonaws.com"
	// LatestSnapshot asks for the newest snapshot in the bucket.
	LatestSnapshot = "latest"
	// BackupLabel is on the control planes of a cluster with a schedule, and holds the cluster's name. A copy that is
	// restored under another name has the same job in its etcd, and no node to run it on.
	BackupLabel = LabelPrefix + "backup"
)

// BackupRequest is the backup block as the user typed it.
type BackupRequest struct {
	Directory, Schedule               string
	URL, AccessKeyID, SecretAccessKey input.Value[string]
	Keep                              *int
}

// Backup says where snapshots of etcd go, and when.
type Backup struct {
	Directory string
	// URL is one that [ParseBucketURL] takes.
	URL, AccessKeyID, SecretAccessKey input.Value[string]
	Schedule                          string
	Keep                              int
}

// BucketURL is a place in an S3 store.
type BucketURL struct {
	// Endpoint is the store's own URL. Region may be empty.
	Endpoint *url.URL
	Region   string
	// Path has no slash at either end.
	Bucket, Path string
}

var (
	bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	bucketPath = regexp.MustCompile(`^[\w.=+@/-]*$`)
	regionName = regexp.MustCompile(`^[\w-]*$`)
)

// ParseBucketURL reads s3://bucket/path?endpoint=...&region=.... Its errors quote nothing, since a URL may hold a password.
func ParseBucketURL(text string) (BucketURL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "s3" || u.Fragment != "" || u.User == nil && !bucketName.MatchString(u.Host) {
		return BucketURL{}, errors.New("it is not a bucket's URL; write s3://bucket/folder, " +
			"and for a store other than Amazon's add ?endpoint=https://s3.example.com")
	}
	query, err := url.ParseQuery(u.RawQuery)
	parsed := BucketURL{Region: query.Get("region"), Bucket: u.Host, Path: strings.Trim(path.Clean("/"+u.Path), "/")}
	endpoint := cmp.Or(query.Get("endpoint"), AmazonS3)
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	query.Del("region")
	query.Del("endpoint")
	store, storeErr := url.Parse(strings.TrimRight(endpoint, "/"))
	switch {
	case u.User != nil || storeErr == nil && store.User != nil:
		return parsed, errors.New("it holds a key; give that as backup.accessKeyId and backup.secretAccessKey")
	case err != nil || len(query) > 0 || !regionName.MatchString(parsed.Region):
		return parsed, errors.New("it may have only the settings endpoint and region, as in ?endpoint=https://s3.example.com&region=eu-1")
	case storeErr != nil || store.Hostname() == "" || store.Path+store.RawQuery+store.Fragment != "" || store.Scheme != "https" && store.Scheme != "http":
		return parsed, errors.New("its endpoint is not a store's address; write one like https://s3.example.com, without the bucket")
	case !bucketPath.MatchString(parsed.Path):
		return parsed, errors.New("its folder has unusual characters; use letters, digits and the signs . _ - = + @")
	}
	parsed.Endpoint = store
	return parsed, nil
}

func buildBackup(problems *problem.List, req BackupRequest) Backup {
	b := Backup{
		Directory: strings.TrimSpace(req.Directory), Schedule: strings.Join(strings.Fields(req.Schedule), " "), Keep: ptr.Deref(req.Keep, defaultKeep),
		URL: req.URL, AccessKeyID: req.AccessKeyID, SecretAccessKey: req.SecretAccessKey,
	}
	if strings.Contains(b.Directory, "://") {
		problems.Addf("backup.directory", "it is a URL; give a path on the machine that runs Pulumi, or give a bucket as backup.url")
	}
	checkHome(problems, "backup.directory", b.Directory)
	if b.URL.V != "" {
		if _, err := ParseBucketURL(b.URL.V); err != nil {
			problems.Addf("backup.url", "%v", err)
		}
	}
	switch hasKey := input.Given(b.AccessKeyID); {
	case hasKey != input.Given(b.SecretAccessKey):
		problems.Addf("backup.accessKeyId", "it and backup.secretAccessKey go together; give both")
	case b.Schedule != "" && !hasKey:
		problems.Addf("backup.accessKeyId", "backup.schedule requires it, since the cluster cannot use this machine's credentials; give a key of the bucket")
	}
	b.checkSchedule(problems, req)
	return b
}

func (b Backup) checkSchedule(problems *problem.List, req BackupRequest) {
	if b.Schedule == "" {
		if req.Keep != nil {
			problems.Addf("backup.keep", "it counts the snapshots of backup.schedule, and no others are ever deleted; add a schedule, or remove it")
		}
		return
	}
	if !input.Given(b.URL) {
		problems.Addf("backup.url", "backup.schedule requires it; give a bucket, like s3://backups/etcd")
	}
	// Kubernetes has the same parser, and takes no time zone here.
	if strings.Contains(b.Schedule, "TZ") {
		problems.Addf("backup.schedule", "it is in UTC; remove its time zone")
	} else if schedule, err := cron.ParseStandard(b.Schedule); err != nil || schedule.Next(time.Now()).IsZero() {
		problems.Addf("backup.schedule", "%q is not a cron schedule; write one like @hourly or \"30 2 * * *\"", b.Schedule)
	}
	if b.Keep < 1 {
		problems.Addf("backup.keep", "%d would keep no snapshot; use 1 or more", b.Keep)
	}
}

func (l *Lifecycle) readRecovery(problems *problem.List, typed string) {
	const path = "recovery.snapshot"
	switch l.RestoreSnapshot = strings.TrimSpace(typed); {
	case strings.EqualFold(l.RestoreSnapshot, LatestSnapshot):
		if l.RestoreSnapshot, l.RestoreFrom = LatestSnapshot, l.Backup.URL; !input.Given(l.RestoreFrom) {
			problems.Addf(path, "latest is the newest snapshot under backup.url, which is not set; set it, or give a snapshot's path")
		}
	case strings.Contains(l.RestoreSnapshot, "://"):
		l.RestoreFrom = input.Of(l.RestoreSnapshot)
		if _, err := ParseBucketURL(l.RestoreSnapshot); err != nil {
			problems.Addf(path, "%v", err)
		}
	default:
		checkHome(problems, path, l.RestoreSnapshot)
	}
	if l.RestoreSnapshot != "" && l.StartEmpty {
		problems.Addf("recovery", "snapshot and startEmpty contradict each other; keep one")
	}
}

func checkHome(problems *problem.List, path, text string) {
	if rest, home := strings.CutPrefix(text, "~"); home && rest != "" && !strings.ContainsAny(rest[:1], `/\`) {
		problems.Addf(path, "%q starts with another user's home; write the whole path, or start it with ~/", text)
	}
}
