package machined

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configdiff"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hatalos/pulumi-hatalos/tests/lab/machine"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/configs"
	"github.com/hatalos/pulumi-hatalos/tests/lab/node/internal/host"
)

const (
	modeAuto     = machineapi.ApplyConfigurationRequest_AUTO
	modeReboot   = machineapi.ApplyConfigurationRequest_REBOOT
	modeNoReboot = machineapi.ApplyConfigurationRequest_NO_REBOOT
	modeStaged   = machineapi.ApplyConfigurationRequest_STAGED
	modeTry      = machineapi.ApplyConfigurationRequest_TRY
)

var modeDetails = map[machineapi.ApplyConfigurationRequest_Mode]string{
	modeReboot:   "Applied configuration with a reboot",
	modeNoReboot: "Applied configuration without a reboot",
	modeTry:      "Applied configuration without a reboot",
	modeStaged:   "Staged configuration to be applied after the next reboot",
}

// ApplyConfiguration returns on acceptance. A reboot that it causes has no drain, lock or quorum check.
func (s *Server) ApplyConfiguration(ctx context.Context, in *machineapi.ApplyConfigurationRequest) (*machineapi.ApplyConfigurationResponse, error) {
	s.applying.Lock()
	defer s.applying.Unlock()
	if s.revert != nil && in.Mode != modeTry {
		s.revert.Stop()
	}

	reply := &machineapi.ApplyConfiguration{Mode: in.Mode}
	next, err := configs.Parse(s.Host.Image, in.Data)
	if err == nil {
		reply.Warnings, err = configs.Validate(ctx, s.Host, next, s.Mode)
	}
	if err != nil {
		return nil, reject(s.Host, in, codes.InvalidArgument, err)
	}
	current := s.Host.State().Config
	needsReboot, why := configs.CheckImmediate(current, next), ""
	neverReboots := configs.Minor(s.Host.Image.Version) >= 14
	if neverReboots {
		needsReboot = nil // What needs one is accepted, and has no effect until then.
	}
	switch {
	case in.Mode == modeReboot && neverReboots:
		return nil, reject(s.Host, in, codes.Unimplemented, errors.New("the REBOOT mode is not supported"))
	case in.Mode == modeAuto && needsReboot == nil:
		reply.Mode = modeNoReboot
	case in.Mode == modeAuto:
		reply.Mode, why = modeReboot, ": "+needsReboot.Error()
	case needsReboot != nil && (in.Mode == modeNoReboot || in.Mode == modeTry):
		return nil, reject(s.Host, in, codes.InvalidArgument, needsReboot)
	}

	reply.ModeDetails = modeDetails[reply.Mode] + why
	if in.DryRun {
		var diff string
		diff, err = diffConfigs(current, next)
		reply.Warnings, reply.ModeDetails = nil, fmt.Sprintf("Dry run summary:\n%s (skipped in dry-run).\nConfig diff:\n\n%s",
			modeDetails[reply.Mode], cmp.Or(diff, "No changes."))
	} else {
		err = s.apply(next, reply.Mode, cmp.Or(in.GetTryModeTimeout().AsDuration(), constants.ConfigTryTimeout))
	}
	return &machineapi.ApplyConfigurationResponse{Messages: []*machineapi.ApplyConfiguration{reply}}, err
}

// diffConfigs answers as Talos does when its library panics, which it does if a last document is removed.
func diffConfigs(current, next config.Provider) (diff string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = status.Errorf(codes.Internal, "%v", cause)
		}
	}()
	return configdiff.DiffConfigs(current, next)
}

func (s *Server) apply(next config.Provider, mode machineapi.ApplyConfigurationRequest_Mode, trial time.Duration) error {
	if mode == modeTry {
		current := s.Host.State().Config
		s.revert = time.AfterFunc(trial, func() { configs.Activate(s.Host, current) })
	} else if err := configs.Persist(s.Host, next); err != nil {
		return err
	}
	s.Host.Record(machine.ConfigApplied, strings.ToLower(mode.String()))
	if mode == modeReboot {
		s.Power.Reboot("config")
	} else if mode != modeStaged {
		configs.Activate(s.Host, next)
	}
	return nil
}

func reject(h *host.Host, in *machineapi.ApplyConfigurationRequest, code codes.Code, reason error) error {
	if !in.DryRun {
		// A diff may hold secrets.
		withoutDiff, _, _ := strings.Cut(reason.Error(), "\ndiff:")
		h.Record(machine.ConfigRejected, withoutDiff)
	}
	return status.Error(code, reason.Error())
}
