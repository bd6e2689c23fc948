package servers

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/hatalos/pulumi-hatalos/internal/imagefactory"
	"github.com/hatalos/pulumi-hatalos/internal/plugin"
	"github.com/hatalos/pulumi-hatalos/providers"
)

// relay hands an image from the factory to the provider over loopback, and only if the provider asks for it. By itself
// the provider would trust no authority but the cloud's, and would reuse what a killed run had half downloaded.
type relay struct {
	scope  providers.Scope
	source pulumi.StringOutput

	// url and folder are for the provider. A preview does not know them.
	url, folder pulumi.StringOutput
	// stop ends the relay, and removes the download.
	stop func()
}

func startRelay(scope providers.Scope, source pulumi.StringOutput) (*relay, error) {
	r := &relay{scope: scope, source: source, url: plugin.Unknown(), folder: plugin.Unknown(), stop: func() {}}
	if scope.Ctx.DryRun() {
		return r, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listening for the download of the image: %w", err)
	}
	// The provider makes the folder. Nobody else can guess its name, or the path.
	folder, path := filepath.Join(os.TempDir(), "hatalos-image-"+rand.Text()), "/"+rand.Text()
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+path, r.serve)
	server := &http.Server{Handler: routes}
	go func() { _ = server.Serve(listener) }() // It ends with stop.

	r.url = source.ApplyT(func(string) string { return "http://" + listener.Addr().String() + path }).(pulumi.StringOutput)
	r.folder = pulumi.String(folder).ToStringOutput()
	r.stop = sync.OnceFunc(func() {
		if err := errors.Join(server.Close(), os.RemoveAll(folder)); err != nil {
			r.warn("the download of the image was not removed: %v", err)
		}
	})
	return r, nil
}

// stopAfter passes the image's id on once the relay has stopped. It also stops after a failure.
func (r *relay) stopAfter(id pulumi.StringOutput) pulumi.StringOutput {
	go func() {
		_, _, _ = plugin.Await[string](r.scope.Ctx.Context(), id) // The engine reports the failure.
		r.stop()
	}()
	return id.ApplyT(func(id string) string {
		r.stop()
		return id
	}).(pulumi.StringOutput)
}

func (r *relay) serve(w http.ResponseWriter, request *http.Request) {
	source, _, err := plugin.Await[string](request.Context(), r.source)
	if err == nil {
		err = imagefactory.Download(request.Context(), w, source.V)
	}
	if err != nil {
		r.warn("the image was not downloaded from %s: %v", source, err)
		panic(http.ErrAbortHandler) // This cuts the connection, so that the provider cannot take a part for the whole.
	}
}

func (r *relay) warn(format string, args ...any) {
	_ = r.scope.Ctx.Log.Warn(fmt.Sprintf(format, args...), &pulumi.LogArgs{Resource: r.scope.Parent}) // The engine may have gone.
}
