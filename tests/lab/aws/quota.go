package aws

import (
	"io"
	"net/http"
	"net/url"
)

const vCPULimitExceeded = `<Response><Errors><Error><Code>VcpuLimitExceeded</Code>` +
	`<Message>The account has no vCPUs left for this instance type.</Message></Error></Errors></Response>`

// ExhaustQuota makes every launch of an instance type fail for want of vCPUs, until the result is called.
func (c *Cloud) ExhaustQuota(instanceType string) (raise func()) {
	c.moto.exhausted.Store(instanceType, true)
	return func() { c.moto.exhausted.Delete(instanceType) }
}

// refusesOverQuota reports whether it has answered the request.
func (m *motoServer) refusesOverQuota(w http.ResponseWriter, form url.Values) bool {
	if _, exhausted := m.exhausted.Load(form.Get("InstanceType")); !exhausted || form.Get("Action") != "RunInstances" {
		return false
	}
	w.WriteHeader(http.StatusBadRequest)
	_, _ = io.WriteString(w, vCPULimitExceeded)
	return true
}
