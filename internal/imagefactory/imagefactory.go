// Package imagefactory asks a Talos Image Factory which extensions and overlays it has, and fetches its images.
package imagefactory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hatalos/pulumi-hatalos/internal/problem"
)

const (
	// callTimeout allows for a factory that has yet to fetch a version's list from its registry.
	callTimeout  = 30 * time.Second
	maxListBytes = 4 << 20
)

// formerNames are those that the factory still takes, and no longer lists.
var formerNames = strings.Fields(`amdgpu-firmware gasket i915-ucode nonfree-kmod-nvidia nvidia-container-toolkit nvidia-fabricmanager
	nvidia-open-gpu-kernel-modules talos-vmtoolsd usb-modem v4l-uvc xe-guest-utilities`)

// Request names what a factory must have for a version of Talos.
type Request struct {
	// Factory is the factory's URL, without a trailing slash.
	Factory string `json:"factory"`
	// TalosVersion is exact, without a leading v.
	TalosVersion string `json:"talosVersion"`
	// Extensions has the name of each extension, with the property that first asks for it.
	Extensions map[string]string `json:"extensions,omitempty"`
	// Overlays has the same for the overlays.
	Overlays map[string]string `json:"overlays,omitempty"`
}

// Check adds a problem for each name that the factory lacks. It fails if the factory does not say.
func Check(ctx context.Context, problems *problem.List, request Request) error {
	if err := request.check(ctx, problems, "extension", request.Extensions); err != nil {
		return err
	}
	return request.check(ctx, problems, "overlay", request.Overlays)
}

func (r Request) check(ctx context.Context, problems *problem.List, kind string, wanted map[string]string) error {
	if len(wanted) == 0 {
		return nil
	}
	url := fmt.Sprintf("%s/version/v%s/%ss/official", r.Factory, r.TalosVersion, kind)
	offered, err := listNames(ctx, url)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if slices.Contains(offered, name) || path.Dir(name) == "siderolabs" && slices.Contains(formerNames, path.Base(name)) {
			continue
		}
		fix := url + " lists those that it has"
		if meant := problem.Nearest(name, offered); meant != "" {
			fix = "did you mean " + meant + "?"
		}
		problems.Addf(wanted[name], "the Image Factory has no %s %s for Talos %s; %s", kind, name, r.TalosVersion, fix)
	}
	return nil
}

func listNames(ctx context.Context, url string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	response, err := get(ctx, url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var listed []struct{ Name string }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxListBytes)).Decode(&listed); err != nil {
		return nil, fmt.Errorf("reading %s: %w", url, err)
	}
	for _, entry := range listed {
		names = append(names, entry.Name)
	}
	return names, nil
}

// Download answers a request with an image, and with the headers that say how it is packed.
func Download(ctx context.Context, w http.ResponseWriter, url string) error {
	response, err := get(ctx, url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for _, name := range []string{"Content-Type", "Content-Disposition"} {
		w.Header().Set(name, response.Header.Get(name))
	}
	_, err = io.Copy(w, response.Body)
	return err
}

func get(ctx context.Context, url string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("%s answered %s", url, response.Status), response.Body.Close())
	}
	return response, err
}
