package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// TimeoutsArgs are the deadlines of the long steps, each written like 90s or 15m.
type TimeoutsArgs struct {
	// Bootstrap is how long the control planes may take to answer and to start etcd. It defaults to 15m.
	Bootstrap string `pulumi:"bootstrap"`
	// Node is how long one node may take to join, or to be healthy after a change. It defaults to 15m.
	Node string `pulumi:"node"`
	// Drain is how long the eviction of one node's pods may take. It defaults to 10m.
	Drain string `pulumi:"drain"`
	// EndpointCheck is how long the Kubernetes and Talos APIs may take to answer at the endpoint. It defaults to 5m.
	EndpointCheck string `pulumi:"endpointCheck"`
	// Addons is how long the add-ons may take to be ready. It applies once to those that nodes need, such as the CNI, and
	// once to the rest. It defaults to 10m.
	Addons string `pulumi:"addons"`
}

// RolloutPolicyArgs are the settings for how changes reach the nodes. Control planes always change one at a time.
type RolloutPolicyArgs struct {
	// WorkerBatchSize is how many workers are drained and restarted together. It defaults to maxUnavailable, or else to 1.
	WorkerBatchSize int `pulumi:"workerBatchSize"`
	// MaxUnavailable is how many workers may be down at once, dead ones included: a number, or a percentage such as 10%.
	// It defaults to workerBatchSize plus a tenth of the workers, and at least one more.
	MaxUnavailable string `pulumi:"maxUnavailable"`
	// Skip names workers that deployments leave alone and do not wait for, such as those in repair.
	Skip []string `pulumi:"skip"`
	// Trigger is any text. Changing it makes the next deployment visit every node, and install a metal machine that was
	// wiped. To undo other changes made by hand, deploy with --refresh.
	Trigger string `pulumi:"trigger"`
}

// BackupArgs are the settings for etcd snapshots. Give directory, url or both.
type BackupArgs struct {
	// Directory is a folder on the machine that runs Pulumi, absolute or from the project's folder.
	Directory string `pulumi:"directory"`
	// URL is a bucket for encrypted snapshots, such as s3://backups/etcd. For a store other than Amazon's, add its
	// address: s3://backups/etcd?endpoint=https://s3.example.com&region=eu-1.
	URL pulumi.StringInput `pulumi:"url"`
	// AccessKeyID is the id of the bucket's key. Without it, the AWS variables or credentials file are used, and there
	// can be no schedule.
	AccessKeyID pulumi.StringInput `pulumi:"accessKeyId"`
	// SecretAccessKey is the secret of the bucket's key.
	SecretAccessKey pulumi.StringInput `pulumi:"secretAccessKey" schema:"secret"`
	// Schedule makes the cluster itself save snapshots in the bucket. It is a cron schedule in UTC, such as @hourly.
	Schedule string `pulumi:"schedule"`
	// Keep is how many of the scheduled snapshots stay in the bucket. It defaults to 30.
	Keep *int `pulumi:"keep"`
}

// RecoveryArgs are what a cluster that has lost etcd starts from. Give either snapshot or startEmpty.
type RecoveryArgs struct {
	// Snapshot is an etcd snapshot of a cluster with the same secrets: a path, an s3:// URL, or the word latest for the
	// newest one under backup.url.
	Snapshot string `pulumi:"snapshot"`
	// StartEmpty starts etcd with no data, so that every Kubernetes object is gone.
	StartEmpty bool `pulumi:"startEmpty"`
}

// CredentialArgs are a further kubeconfig, a talosconfig, or both. Only a rotation revokes them before they expire.
type CredentialArgs struct {
	// Name is the key in the outputs, and the user's name in Kubernetes.
	Name string `pulumi:"name" schema:"required"`
	// Groups are the user's groups in Kubernetes, to which you bind roles.
	Groups []string `pulumi:"groups"`
	// TalosRole adds a talosconfig with the role os:admin, os:operator, os:reader or os:etcd:backup. An entry with a role
	// and no groups gets no kubeconfig.
	TalosRole string `pulumi:"talosRole"`
	// Validity is how long they last, such as 8h or 90d. It defaults to credentialsValidity.
	Validity string `pulumi:"validity"`
}

// RotateArgs are texts of your choice, such as dates. Each new text rotates one authority, once.
type RotateArgs struct {
	// Kubernetes rotates the authority of the Kubernetes API. Pods that call that API must be restarted afterwards.
	Kubernetes string `pulumi:"kubernetes"`
	// Talos rotates the authority of the Talos API.
	Talos string `pulumi:"talos"`
}
