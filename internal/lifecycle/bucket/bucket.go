// Package bucket keeps encrypted snapshots of etcd in an S3 store. None is ever on a disk in the clear.
package bucket

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/hatalos/pulumi-hatalos/internal/plan"
)

const (
	// suffix is what rclone adds to the name of an encrypted file.
	suffix = ".bin"
	// partSize bounds the memory of an upload, whose size is not known in advance.
	partSize    = 16 << 20
	callTimeout = 30 * time.Second
)

// Bucket is a cluster's place in a store. Its JSON is a stored format.
type Bucket struct {
	// URL is one that [plan.ParseBucketURL] takes.
	URL string `json:"url"`
	// AccessKeyID and SecretAccessKey are empty where the operator's own credentials serve.
	AccessKeyID     string `json:"accessKeyId,omitempty"`
	SecretAccessKey string `json:"secretAccessKey,omitempty"`
	ClusterName     string `json:"clusterName"`
	// Password is from [Password].
	Password string `json:"password"`
}

// Folder is the name of the cluster's own, below the URL. Its end tells clusters of one name apart.
func (b Bucket) Folder() string { return b.ClusterName + b.mark() }

func (b Bucket) mark() string { return fmt.Sprintf("-%.6x", sha256.Sum256([]byte(b.Password))) }

type store struct {
	*minio.Client
	plan.BucketURL
}

func (b Bucket) connect() (store, error) {
	url, err := plan.ParseBucketURL(b.URL)
	if err != nil {
		return store{}, err
	}
	key := credentials.NewStaticV4(b.AccessKeyID, b.SecretAccessKey, "")
	if b.AccessKeyID == "" {
		key = credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	}
	client, err := minio.New(url.Endpoint.Host, &minio.Options{Creds: key, Secure: url.Endpoint.Scheme == "https", Region: url.Region, MaxRetries: 3})
	return store{client, url}, err
}

func (s store) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the bucket %s at %s: %w; check that it exists, and that the key may list, read and write it", s.Bucket, s.Endpoint.Host, err)
}

// Try fails unless a snapshot could be saved. It leaves a note for whoever finds the folder.
func (b Bucket) Try(ctx context.Context) error {
	s, err := b.connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	note := strings.NewReader("Encrypted etcd snapshots of the cluster " + b.ClusterName + ", from hatalos. A restore needs the cluster's secrets.\n")
	_, err = s.PutObject(ctx, s.Bucket, path.Join(s.Path, b.Folder(), "README.txt"), note, note.Size(), minio.PutObjectOptions{})
	return s.explain(err)
}

// Save encrypts and stores a file in the cluster's folder, and returns its URL. Nothing appears if reading it fails.
func (b Bucket) Save(ctx context.Context, name string, content io.Reader) (string, error) {
	s, err := b.connect()
	if err != nil {
		return "", err
	}
	sealed := Pipe(func(to io.Writer) error { return encrypt(to, content, b.Password) })
	defer sealed.Close()
	s.Path = path.Join(s.Path, b.Folder(), name+suffix)
	_, err = s.PutObject(ctx, s.Bucket, s.Path, sealed, -1, minio.PutObjectOptions{PartSize: partSize})
	return b.urlOf(s), s.explain(err)
}

func (b Bucket) urlOf(s store) string {
	url := "s3://" + path.Join(s.Bucket, s.Path)
	if _, settings, found := strings.Cut(b.URL, "?"); found {
		url += "?" + settings
	}
	return url
}

// Latest returns the bucket with the URL of the cluster's newest snapshot. If there is none under its own name, it
// takes one of a cluster with the same secrets.
func (b Bucket) Latest(ctx context.Context) (Bucket, error) {
	s, err := b.connect()
	if err != nil {
		return b, err
	}
	ctx, cancel := context.WithTimeout(ctx, 4*callTimeout)
	defer cancel()
	var own, kindred minio.ObjectInfo
	for object := range s.ListObjectsIter(ctx, s.Bucket, minio.ListObjectsOptions{Prefix: strings.TrimPrefix(s.Path+"/", "/"), Recursive: true}) {
		folder, newest := path.Dir(object.Key), &kindred
		if path.Base(folder) == b.Folder() {
			newest = &own
		}
		// The store's clock decides, since a node's or a laptop's may be wrong.
		if object.Err != nil {
			return b, s.explain(object.Err)
		} else if strings.HasSuffix(folder, b.mark()) && strings.HasSuffix(object.Key, ".snapshot"+suffix) && !object.LastModified.Before(newest.LastModified) {
			*newest = object
		}
	}
	if err := ctx.Err(); err != nil {
		return b, s.explain(err)
	}
	if s.Path = cmp.Or(own.Key, kindred.Key); s.Path == "" {
		return b, errors.New("backup.url has no snapshot of a cluster with these secrets; check it, and pass the secrets output of the cluster that was lost")
	}
	b.URL = b.urlOf(s)
	return b, nil
}

// Open returns the decrypted content of the file that the URL names.
func (b Bucket) Open(ctx context.Context) (io.ReadCloser, error) {
	s, err := b.connect()
	if err != nil {
		return nil, err
	}
	object, err := s.GetObject(ctx, s.Bucket, s.Path, minio.GetObjectOptions{})
	if err == nil {
		_, err = object.Stat()
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return Pipe(func(to io.Writer) error {
		defer object.Close()
		return decrypt(to, object, b.Password)
	}), nil
}

// Name is the URL without the store's address, for messages.
func (b Bucket) Name() string {
	name, _, _ := strings.Cut(b.URL, "?")
	return name
}

// Pipe returns what a function writes, and then its error. Closing it makes the function's writes fail.
func Pipe(write func(io.Writer) error) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(write(writer)) }()
	return reader
}
