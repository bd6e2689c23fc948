package schedule

import (
	_ "embed"
	"errors"
	"path"
	"strconv"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/role"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	batchapply "k8s.io/client-go/applyconfigurations/batch/v1"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/pki"
	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	namespace = "hatalos-backup"
	name      = "etcd-backup"

	talosctlImage = "ghcr.io/siderolabs/talosctl"
	rcloneImage   = "ghcr.io/rclone/rclone:1.73.3"

	// clientLife outlasts the authority, since the job must go on without a deployment to renew it.
	clientLife = 10 * 365 * 24 * time.Hour
	nobody     = 65534
)

//go:embed upload.sh
var uploadScript string

func (r Request) namespace() *coreapply.NamespaceApplyConfiguration {
	return coreapply.Namespace(namespace).WithLabels(map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
}

// secrets returns the talosconfig for one container, and the environment of the other.
func (r Request) secrets() ([]*coreapply.SecretApplyConfiguration, error) {
	holder := pki.Holder{Name: name, TalosRole: role.EtcdBackup}
	talosconfig, talosErr := r.Access.Authorities.Talosconfig(holder, r.Bucket.ClusterName, nil, nil, time.Now().Add(clientLife))
	url, err := plan.ParseBucketURL(r.Bucket.URL)
	if err = errors.Join(talosErr, err); err != nil {
		return nil, err
	}
	provider, endpoint := "Other", url.Endpoint.String()
	if url.Endpoint.Host == plan.AmazonS3 {
		provider, endpoint = "AWS", ""
	}
	settings := map[string][]byte{}
	for variable, value := range map[string]string{
		"PASSWORD": r.Bucket.Password, "SALT": bucket.Salt, "KEEP": strconv.Itoa(r.Keep),

		"RCLONE_CONFIG": "/dev/null", "RCLONE_CONFIG_STORE_TYPE": "s3", "RCLONE_CONFIG_STORE_PROVIDER": provider,
		"RCLONE_CONFIG_STORE_ENDPOINT": endpoint, "RCLONE_CONFIG_STORE_REGION": url.Region, "RCLONE_CONFIG_STORE_NO_CHECK_BUCKET": "true",
		"RCLONE_CONFIG_STORE_ACCESS_KEY_ID": r.Bucket.AccessKeyID, "RCLONE_CONFIG_STORE_SECRET_ACCESS_KEY": r.Bucket.SecretAccessKey,

		"RCLONE_CONFIG_VAULT_TYPE": "crypt", "RCLONE_CONFIG_VAULT_FILENAME_ENCRYPTION": "off",
		"RCLONE_CONFIG_VAULT_REMOTE": "store:" + path.Join(url.Bucket, url.Path, r.Bucket.Folder()),
	} {
		settings[variable] = []byte(value)
	}
	return []*coreapply.SecretApplyConfiguration{
		coreapply.Secret("talosconfig", namespace).WithData(map[string][]byte{"talosconfig": []byte(talosconfig)}),
		coreapply.Secret("bucket", namespace).WithData(settings),
	}, nil
}

func (r Request) cronJob() *batchapply.CronJobApplyConfiguration {
	return batchapply.CronJob(name, namespace).WithSpec(batchapply.CronJobSpec().
		WithSchedule(r.Schedule).WithTimeZone("Etc/UTC").WithConcurrencyPolicy(batchv1.ForbidConcurrent).
		WithJobTemplate(batchapply.JobTemplateSpec().WithSpec(r.job().WithBackoffLimit(2))))
}

// job has a deadline, since one that hung would hold up all later ones.
func (r Request) job() *batchapply.JobSpecApplyConfiguration {
	container := func(name, image string) *coreapply.ContainerApplyConfiguration {
		return coreapply.Container().WithName(name).WithImage(image).
			WithEnv(coreapply.EnvVar().WithName("HOME").WithValue("/work")).
			WithVolumeMounts(coreapply.VolumeMount().WithName("work").WithMountPath("/work")).
			WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
			WithSecurityContext(coreapply.SecurityContext().WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true).
				WithCapabilities(coreapply.Capabilities().WithDrop("ALL")))
	}
	snapshot := container("snapshot", talosctlImage+":v"+r.TalosVersion).
		WithEnv(coreapply.EnvVar().WithName("NODE").WithValueFrom(coreapply.EnvVarSource().WithFieldRef(coreapply.ObjectFieldSelector().WithFieldPath("status.hostIP")))).
		WithVolumeMounts(coreapply.VolumeMount().WithName("talos").WithMountPath("/talos")).
		WithArgs("--talosconfig=/talos/talosconfig", "--endpoints=$(NODE)", "--nodes=$(NODE)", "etcd", "snapshot", "/work/etcd.snapshot")
	upload := container("upload", rcloneImage).WithCommand("/bin/sh", "-c", uploadScript).
		WithEnvFrom(coreapply.EnvFromSource().WithSecretRef(coreapply.SecretEnvSource().WithName("bucket")))

	pod := coreapply.PodSpec().WithRestartPolicy(corev1.RestartPolicyNever).WithAutomountServiceAccountToken(false).
		WithNodeSelector(map[string]string{plan.BackupLabel: r.Bucket.ClusterName, constants.LabelNodeRoleControlPlane: ""}).
		WithSecurityContext(coreapply.PodSecurityContext().WithRunAsNonRoot(true).WithRunAsUser(nobody).WithRunAsGroup(nobody).
			WithSeccompProfile(coreapply.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithVolumes(
			coreapply.Volume().WithName("work").WithEmptyDir(coreapply.EmptyDirVolumeSource()),
			coreapply.Volume().WithName("talos").WithSecret(coreapply.SecretVolumeSource().WithSecretName("talosconfig"))).
		WithInitContainers(snapshot).WithContainers(upload)
	// Tolerating every taint would send the pod to a control plane that is dead.
	for _, key := range append([]string{constants.LabelNodeRoleControlPlane}, r.Taints...) {
		pod.WithTolerations(coreapply.Toleration().WithKey(key).WithOperator(corev1.TolerationOpExists))
	}
	return batchapply.JobSpec().WithActiveDeadlineSeconds(int64(time.Hour.Seconds())).WithTemplate(coreapply.PodTemplateSpec().WithSpec(pod))
}
