package pools

import (
	"slices"
	"strings"
)

type tlsProfile struct {
	Type   string `json:"type"`
	Custom struct {
		Ciphers       []string `json:"ciphers"`
		MinTLSVersion string   `json:"minTLSVersion"`
	} `json:"custom"`
}

// openSSLNames has Go's names, which 3.x took, for the ciphers of 4's profiles, which go by OpenSSL's.
var openSSLNames = map[string]string{
	"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256": "ECDHE-ECDSA-AES128-GCM-SHA256",
	"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256":   "ECDHE-RSA-AES128-GCM-SHA256",
	"TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384": "ECDHE-ECDSA-AES256-GCM-SHA384",
	"TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384":   "ECDHE-RSA-AES256-GCM-SHA384",
	"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305":  "ECDHE-ECDSA-CHACHA20-POLY1305",
	"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305":    "ECDHE-RSA-CHACHA20-POLY1305",
	"TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256": "ECDHE-ECDSA-AES128-SHA256",
	"TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256":   "ECDHE-RSA-AES128-SHA256",
	"TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA":    "ECDHE-ECDSA-AES128-SHA",
	"TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA":      "ECDHE-RSA-AES128-SHA",
	"TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA":    "ECDHE-ECDSA-AES256-SHA",
	"TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA":      "ECDHE-RSA-AES256-SHA",
	"TLS_RSA_WITH_AES_128_GCM_SHA256":         "AES128-GCM-SHA256",
	"TLS_RSA_WITH_AES_256_GCM_SHA384":         "AES256-GCM-SHA384",
	"TLS_RSA_WITH_AES_128_CBC_SHA256":         "AES128-SHA256",
	"TLS_RSA_WITH_AES_128_CBC_SHA":            "AES128-SHA",
	"TLS_RSA_WITH_AES_256_CBC_SHA":            "AES256-SHA",
	"TLS_RSA_WITH_3DES_EDE_CBC_SHA":           "DES-CBC3-SHA",
}

// customTLS begins as 4's Intermediate profile, since a custom one has to say both things.
func (k *kubelet) customTLS() *tlsProfile {
	if k.TLS == nil {
		k.TLS = &tlsProfile{Type: "Custom"}
		k.TLS.Custom.MinTLSVersion = "VersionTLS12"
		k.TLS.Custom.Ciphers = []string{
			"ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-ECDSA-AES256-GCM-SHA384",
			"ECDHE-RSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305", "ECDHE-RSA-CHACHA20-POLY1305",
		}
	}
	return k.TLS
}

func (k *kubelet) setCiphers(names []string) *loss {
	var known, unknown []string
	for _, name := range names {
		if renamed, ok := openSSLNames[name]; ok {
			known = append(known, renamed)
		} else {
			unknown = append(unknown, name)
		}
	}
	if len(known) > 0 {
		k.customTLS().Custom.Ciphers = known
	}
	if len(unknown) > 0 || len(known) == 0 {
		return &loss{"is exported without the ciphers that no TLS profile of 4 has: " + strings.Join(unknown, ", "), "make sure that no client of the kubelet needs them"}
	}
	return nil
}

func (k *kubelet) setTLSVersion(version string) *loss {
	if !slices.Contains([]string{"VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"}, version) {
		return &loss{"is not exported: it names no version of TLS", "write one such as VersionTLS12"}
	}
	k.customTLS().Custom.MinTLSVersion = version
	return nil
}
