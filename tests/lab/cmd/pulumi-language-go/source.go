package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// compile builds the program in a folder. Unlike the real host it keeps the result, which spares the next run a link.
func compile(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(os.TempDir(), fmt.Sprintf("pulumi-go-%x", sha256.Sum256([]byte(dir))))
	return binary, runGo(ctx, dir, "build", "-ldflags", "-s -w", "-o", binary)
}

func runGo(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// InstallDependencies runs the same command as the real host.
func (*host) InstallDependencies(
	request *pulumirpc.InstallDependenciesRequest, server pulumirpc.LanguageRuntime_InstallDependenciesServer,
) error {
	return runGo(server.Context(), request.GetInfo().GetProgramDirectory(), "mod", "tidy", "-compat=1.18")
}

// RunPlugin serves a plugin from its source, as the engine asks for one that came from a git URL.
func (*host) RunPlugin(request *pulumirpc.RunPluginRequest, server pulumirpc.LanguageRuntime_RunPluginServer) error {
	binary, err := compile(server.Context(), request.GetInfo().GetProgramDirectory())
	if err != nil {
		return err
	}
	streams, stdout, stderr, err := rpcutil.MakeRunPluginStreams(server, false)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(server.Context(), binary, request.GetArgs()...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = request.GetPwd(), request.GetEnv(), stdout, stderr
	return errors.Join(cmd.Run(), streams.Close())
}
