// Package audit records violations: things that a real cluster would have let happen, and suffered from.
package audit

import (
	"fmt"
	"slices"
	"sync"
)

// Rule names one kind of violation.
type Rule string

// The rules. docs/development.md says when each is broken.
const (
	QuorumLost         Rule = "etcd-quorum-lost"
	APIOutage          Rule = "api-outage"
	BudgetBroken       Rule = "budget-broken"
	ConvertedInService Rule = "converted-in-service"
	ChangeBeforeBackup Rule = "change-before-backup"
	NetworkTakeover    Rule = "network-takeover"
	NoNetwork          Rule = "no-network"
	UnmigratedStorage  Rule = "unmigrated-storage"
	UnmigratedConfig   Rule = "unmigrated-config"
	LoginsLost         Rule = "logins-lost"
	AuditLogLost       Rule = "audit-log-lost"
	NodeRenamed        Rule = "node-renamed"
	CloudLost          Rule = "cloud-lost"
	StrangerCertified  Rule = "stranger-certified"
	StorageDegraded    Rule = "storage-degraded"
	StoreDegraded      Rule = "data-store-degraded"
	DiskContended      Rule = "disk-contended"
	ImageOverwritten   Rule = "image-overwritten"
	NetworkRestarted   Rule = "network-restarted"
	CatalogBroken      Rule = "catalog-broken"
	BrokerDataLost     Rule = "broker-data-lost"
	KubeletAhead       Rule = "kubelet-ahead"
	LeftUndone         Rule = "left-undone"
)

// Violation is one broken rule.
type Violation struct {
	Rule Rule `json:"rule"`
	// Host is an inventory name, or empty for the cluster as a whole.
	Host    string `json:"host,omitempty"`
	Message string `json:"message"`
}

func (v Violation) String() string {
	if v.Host == "" {
		return fmt.Sprintf("%s: %s", v.Rule, v.Message)
	}
	return fmt.Sprintf("%s: %s: %s", v.Rule, v.Host, v.Message)
}

// Log keeps the first violation of each rule on each host. It ignores all until it is armed, so
// that building the cluster and shutting it down break no rule.
type Log struct {
	mu         sync.Mutex
	armed      bool
	violations []Violation
}

// Arm starts or stops the recording.
func (l *Log) Arm(on bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.armed = on
}

// Record notes a violation.
func (l *Log) Record(rule Rule, host, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.armed && !slices.ContainsFunc(l.violations, func(v Violation) bool { return v.Rule == rule && v.Host == host }) {
		l.violations = append(l.violations, Violation{rule, host, fmt.Sprintf(format, args...)})
	}
}

// Recorded lists the violations in the order they happened.
func (l *Log) Recorded() []Violation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.violations)
}

// Forgive drops what has been recorded under these rules.
func (l *Log) Forgive(rules ...Rule) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.violations = slices.DeleteFunc(l.violations, func(v Violation) bool { return slices.Contains(rules, v.Rule) })
}
