package apiserver

import (
	"fmt"
	"net/http"
)

// startHooks are the checks that follow etcd's in the answer to a failed /healthz.
var startHooks = []string{
	"generic-apiserver-start-informers", "start-apiextensions-informers", "start-apiextensions-controllers", "bootstrap-controller", "ca-registration",
	"start-kube-aggregator-informers", "apiservice-registration-controller", "apiservice-status-available-controller", "apiservice-openapi-controller",
	"kube-apiserver-autoregistration", "authorization.openshift.io-bootstrapclusterroles", "project.openshift.io-projectcache",
	"project.openshift.io-projectauthorizationcache", "security.openshift.io-bootstrapscc",
}

// serveHealth keeps a trap: /healthz/ready says that the process has started, whatever etcd's state.
func (s *Server) serveHealth(w http.ResponseWriter, path string) error {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	switch path {
	case "/healthz", "/healthz/etcd":
		if s.etcdHealth() != nil {
			reportEtcdFailure(w)
			return nil //nolint:nilerr // the check has answered in plain text
		}
	case "/healthz/ready", "/healthz/ping":
	default:
		return errNoSuchPath
	}
	fmt.Fprint(w, "ok")
	return nil
}

func reportEtcdFailure(w http.ResponseWriter) {
	w.WriteHeader(http.StatusInternalServerError)
	fmt.Fprint(w, "[+]ping ok\n[-]etcd failed: reason withheld\n")
	for _, hook := range startHooks {
		fmt.Fprintf(w, "[+]poststarthook/%s ok\n", hook)
	}
	fmt.Fprint(w, "healthz check failed\n")
}
