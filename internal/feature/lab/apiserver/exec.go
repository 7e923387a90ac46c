package apiserver

import "net/http"

// exec passes a command to the pod's kubelet. The real exchange is a stream; here it is one request.
func (c *call) exec() error {
	pod := c.server.store.Get(Pods, c.Namespace, c.Name)
	if pod == nil {
		return notFound(Pods, c.Name)
	}
	node := c.server.store.Get(Nodes, "", pod.Str("spec", "nodeName"))
	if node == nil || c.server.config.KubeletExec == nil {
		return badRequest("pod %s does not have a host assigned", c.Name)
	}
	answer, err := c.server.config.KubeletExec(node, pod, c.request.URL.Query()["command"])
	if err != nil {
		return &StatusError{Code: http.StatusInternalServerError, Message: "error dialing backend: " + err.Error()}
	}
	_, _ = c.writer.Write(answer) // a client that has gone needs no answer
	return nil
}
