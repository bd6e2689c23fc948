package boot

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"log"

	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/apid"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/machined"
)

// acquireConfig takes the first config it finds: on the STATE partition, in the user data, or from maintenance
// mode. A broken one does not lead on to the next source, so the machine then hangs with no API.
func (n *node) acquireConfig(ctx context.Context) (config.Provider, error) {
	h := n.host
	cfg, err := configs.Stored(h)
	if cfg != nil && err == nil {
		return cfg, nil
	}
	source := "user-data"
	if err == nil {
		cfg, err = fromUserData(ctx, h)
	}
	if err != nil {
		h.Record(machine.ConfigRejected, err.Error())
		<-ctx.Done()
		return nil, err
	}
	if cfg == nil {
		source = "maintenance"
		if cfg, err = n.fromMaintenance(ctx); err != nil {
			return nil, err
		}
	}
	h.Record(machine.ConfigApplied, source)
	if n.mode().RequiresInstall() {
		return cfg, nil // There is no STATE partition to store it on yet.
	}
	return cfg, configs.Persist(h, cfg)
}

// fromUserData returns nil if the platform offers nothing meant for Talos.
func fromUserData(ctx context.Context, h *host.Host) (config.Provider, error) {
	data := h.Spec.UserData
	if len(data) == 0 ||
		h.Spec.Platform == machine.AWS && len(bytes.TrimSpace(data)) == 0 ||
		h.Spec.Platform == machine.OpenStack && bytes.HasPrefix(data, []byte("#cloud-config")) {
		return nil, nil
	}
	if unpacker, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		if data, err = io.ReadAll(unpacker); err != nil {
			return nil, fmt.Errorf("error unzipping machine config: %w", err)
		}
	}
	cfg, err := configs.Parse(h.Image, data)
	if err != nil {
		return nil, fmt.Errorf("failed to load config via platform %s: %w", h.Spec.Platform, err)
	}
	warnings, err := configs.Validate(ctx, h, cfg, configs.Mode{Platform: h.Spec.Platform})
	if err != nil {
		return nil, fmt.Errorf("failed to validate config acquired via platform %s: %w", h.Spec.Platform, err)
	}
	for _, warning := range warnings {
		log.Println("config validation warning:", warning)
	}
	return cfg, nil
}

func (n *node) fromMaintenance(ctx context.Context) (config.Provider, error) {
	n.host.Await(ctx, func(s host.State) bool { return len(s.Network.Routed) > 0 })
	n.setStage(runtime.MachineStageMaintenance)
	defer n.setStage(runtime.MachineStageBooting)
	n.host.Record(machine.Maintenance, "")

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	accepted := make(chan config.Provider, 1)
	server := &machined.Maintenance{Host: n.host, Accept: func(cfg config.Provider) {
		select {
		case accepted <- cfg:
		default:
		}
		stop()
	}}
	if err := apid.ServeMaintenance(ctx, n.host, server.Register); err != nil {
		return nil, err
	}
	return <-accepted, nil
}
