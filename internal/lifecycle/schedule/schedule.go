// Package schedule has a cluster back its etcd up by itself, with a CronJob of talosctl and rclone.
package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	batchapply "k8s.io/client-go/applyconfigurations/batch/v1"

	"github.com/hatalos/pulumi-hatalos/internal/kube"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/bucket"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/desired"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/diagnose"
	"github.com/hatalos/pulumi-hatalos/internal/lifecycle/poll"
)

// Request describes the job. Its JSON names are a stored format.
type Request struct {
	// Access is the way to the cluster, with its authorities.
	Access desired.Access `json:"access"`
	// Bucket gets the snapshots.
	Bucket bucket.Bucket `json:"bucket"`
	// Schedule is in cron's form, and in UTC.
	Schedule string `json:"schedule"`
	// Keep is how many scheduled snapshots stay.
	Keep int `json:"keep"`
	// TalosVersion is that of talosctl, without a leading v.
	TalosVersion string `json:"talosVersion"`
	// Taints are the keys of the control planes' own taints.
	Taints []string `json:"taints,omitempty"`
	// Timeout bounds the wait for the API, and that for a first snapshot.
	Timeout desired.Duration `json:"timeout"`
}

var applied = metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true}

// Install creates or updates the job. With prove, it returns only once a run of it has saved a snapshot.
func Install(ctx context.Context, r Request, prove bool, reporter diagnose.Reporter) error {
	client, clientErr := r.Access.Kubernetes()
	secrets, err := r.secrets()
	if err = errors.Join(clientErr, err); err != nil {
		return err
	}
	trial := batchapply.Job(name+"-trial-"+strings.ToLower(rand.Text()[:6]), namespace).
		WithSpec(r.job().WithBackoffLimit(0).WithTTLSecondsAfterFinished(int32(time.Hour.Seconds())))

	reporter.Status("installing the job")
	err = r.until(ctx, func(ctx context.Context) error {
		_, err := client.Core.Namespaces().Apply(ctx, r.namespace(), applied)
		for _, secret := range secrets {
			if err == nil {
				_, err = client.Core.Secrets(namespace).Apply(ctx, secret, applied)
			}
		}
		if err == nil {
			_, err = client.Batch.CronJobs(namespace).Apply(ctx, r.cronJob(), applied)
		}
		if err == nil && prove {
			_, err = client.Batch.Jobs(namespace).Apply(ctx, trial, applied)
		}
		return err
	})
	if err != nil || !prove {
		return err
	}

	reporter.Status("waiting for the job to save a snapshot")
	if err := r.until(ctx, func(ctx context.Context) error { return outcome(ctx, client, *trial.Name) }); err != nil {
		return fmt.Errorf("backup.schedule: the cluster could not save a snapshot: %w\n"+
			"Check that its pods can pull the job's images and reach the bucket; `kubectl -n %s describe pods` says more", err, namespace)
	}
	return nil
}

func (r Request) until(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(r.Timeout))
	defer cancel()
	return poll.Until(ctx, 2*time.Second, attempt)
}

// outcome is nil once a job's pod has succeeded, and permanent once it has failed.
func outcome(ctx context.Context, client *kube.Client, job string) error {
	pods, err := client.Pods(ctx, namespace, metav1.ListOptions{LabelSelector: batchv1.JobNameLabel + "=" + job})
	if err != nil || len(pods) == 0 {
		return cmp.Or(err, errors.New("the job has no pod"))
	}
	status := pods[0].Status
	if status.Phase == corev1.PodSucceeded {
		return nil
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return poll.Permanent(fmt.Errorf("its %s failed: %s", container.Name, strings.TrimSpace(ended.Message)))
		}
		if waiting := container.State.Waiting; waiting != nil && waiting.Message != "" {
			return errors.New(waiting.Message)
		}
	}
	return fmt.Errorf("its pod is %s %s", status.Phase, kube.PodCondition(status, corev1.PodScheduled).Message)
}

// Remove takes the job and its keys out of the cluster. It does not wait for one that is gone.
func Remove(ctx context.Context, access desired.Access, reporter diagnose.Reporter) error {
	client, err := access.Kubernetes()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	if err := kube.UnlessGone(client.Core.Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{})); err != nil {
		reporter.Warn(fmt.Sprintf("the job of backup.schedule was not removed (%v); if the cluster lives on, run `kubectl delete namespace %s`", err, namespace))
	}
	return nil
}
