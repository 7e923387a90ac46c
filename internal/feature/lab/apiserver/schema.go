package apiserver

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
)

// shapes lists the fields of Kubernetes 1.9 and OpenShift 3.9, by kind or by a
// lower-case name for a part. A field is "name" (anything) or "name:type"; a
// type is s, b, i, bytes, another shape, []type or {}type. A leading + marks a
// field that came with 3.10, and a * one that came with 3.11.
// Kinds and parts not listed here are kept as given.
var shapes = map[string]string{
	"meta": `name:s generateName:s namespace:s uid:s resourceVersion:s generation:i creationTimestamp:s deletionTimestamp:s
		deletionGracePeriodSeconds:i labels:{}s annotations:{}s ownerReferences:[]owner finalizers:[]s clusterName:s initializers`,
	"owner":      `apiVersion:s kind:s name:s uid:s controller:b blockOwnerDeletion:b`,
	"reference":  `apiVersion:s kind:s namespace:s name:s uid:s resourceVersion:s fieldPath:s`,
	"selector":   `matchLabels:{}s matchExpressions:[]expression`,
	"expression": `key:s operator:s values:[]s`,

	"ConfigMap":      `data:{}s +binaryData:{}bytes`,
	"Secret":         `data:{}bytes stringData:{}s type:s`,
	"Namespace":      `spec:namespaceSpec status`,
	"namespaceSpec":  `finalizers:[]s`,
	"ServiceAccount": `secrets:[]reference imagePullSecrets:[]reference automountServiceAccountToken:b`,
	"Node":           `spec:nodeSpec status`,
	"nodeSpec":       `podCIDR:s externalID:s providerID:s unschedulable:b taints:[]taint configSource`,
	"taint":          `key:s value:s effect:s timeAdded:s`,
	"Service":        `spec:serviceSpec status`,
	"serviceSpec": `ports:[]servicePort selector:{}s clusterIP:s type:s externalIPs:[]s sessionAffinity:s sessionAffinityConfig
		loadBalancerIP:s loadBalancerSourceRanges:[]s externalName:s externalTrafficPolicy:s healthCheckNodePort:i publishNotReadyAddresses:b`,
	"servicePort": `name:s protocol:s port:i targetPort nodePort:i`,

	"Pod":      `spec:podSpec status`,
	"template": `metadata:meta spec:podSpec`,
	"podSpec": `volumes:[]volume initContainers:[]container containers:[]container restartPolicy:s terminationGracePeriodSeconds:i
		activeDeadlineSeconds:i dnsPolicy:s nodeSelector:{}s serviceAccountName:s serviceAccount:s automountServiceAccountToken:b
		nodeName:s hostNetwork:b hostPID:b hostIPC:b securityContext:podSecurity imagePullSecrets:[]reference hostname:s subdomain:s
		affinity:affinity schedulerName:s tolerations:[]toleration hostAliases priorityClassName:s priority:i dnsConfig *readinessGates`,
	"container": `name:s image:s command:[]s args:[]s workingDir:s ports:[]port envFrom env:[]variable resources:resources
		volumeMounts:[]mount livenessProbe:probe readinessProbe:probe lifecycle terminationMessagePath:s terminationMessagePolicy:s
		imagePullPolicy:s securityContext:security stdin:b stdinOnce:b tty:b`,
	"volume": `name:s hostPath:hostPath emptyDir secret configMap downwardAPI projected persistentVolumeClaim nfs glusterfs iscsi rbd
		cephfs cinder fc flexVolume flocker gitRepo gcePersistentDisk awsElasticBlockStore azureDisk azureFile vsphereVolume quobyte
		photonPersistentDisk portworxVolume scaleIO storageos`,
	"hostPath":     `path:s type:s`,
	"port":         `name:s hostPort:i containerPort:i protocol:s hostIP:s`,
	"variable":     `name:s value:s valueFrom`,
	"resources":    `limits requests`,
	"mount":        `name:s readOnly:b mountPath:s subPath:s mountPropagation:s`,
	"probe":        `exec httpGet tcpSocket initialDelaySeconds:i timeoutSeconds:i periodSeconds:i successThreshold:i failureThreshold:i`,
	"security":     `capabilities privileged:b seLinuxOptions runAsUser:i runAsNonRoot:b readOnlyRootFilesystem:b allowPrivilegeEscalation:b`,
	"podSecurity":  `seLinuxOptions runAsUser:i runAsNonRoot:b supplementalGroups:[]i fsGroup:i *sysctls`,
	"toleration":   `key:s operator:s value:s effect:s tolerationSeconds:i`,
	"affinity":     `nodeAffinity:nodeAffinity podAffinity podAntiAffinity`,
	"nodeAffinity": `requiredDuringSchedulingIgnoredDuringExecution:nodeTerms preferredDuringSchedulingIgnoredDuringExecution`,
	"nodeTerms":    `nodeSelectorTerms:[]nodeTerm`,
	"nodeTerm":     `matchExpressions:[]expression *matchFields:[]expression`,

	"DaemonSet":             `spec:daemonSetSpec status`,
	"daemonSetSpec":         `selector:selector template:template updateStrategy:strategy minReadySeconds:i templateGeneration:i revisionHistoryLimit:i`,
	"strategy":              `type:s rollingUpdate:rolling`,
	"rolling":               `maxUnavailable maxSurge`,
	"Deployment":            `spec:deploymentSpec status`,
	"deploymentSpec":        `replicas:i selector:selector template:template strategy:strategy minReadySeconds:i revisionHistoryLimit:i paused:b progressDeadlineSeconds:i`,
	"ReplicaSet":            `spec:replicaSetSpec status`,
	"replicaSetSpec":        `replicas:i selector:selector template:template minReadySeconds:i`,
	"ReplicationController": `spec:controllerSpec status`,
	"controllerSpec":        `replicas:i selector:{}s template:template minReadySeconds:i`,
	"DeploymentConfig":      `spec:configSpec status`,
	"configSpec":            `replicas:i selector:{}s template:template strategy triggers minReadySeconds:i revisionHistoryLimit:i test:b paused:b`,
	"PodDisruptionBudget":   `spec:budgetSpec status`,
	"budgetSpec":            `minAvailable maxUnavailable selector:selector`,

	"CertificateSigningRequest": `spec:requestSpec status:requestStatus`,
	"requestSpec":               `request:bytes usages:[]s username:s uid:s groups:[]s extra`,
	"requestStatus":             `conditions:[]requestCondition certificate:bytes`,
	"requestCondition":          `type:s reason:s message:s lastUpdateTime:s`,

	"RoleBinding":        `subjects:[]subject roleRef:roleRef`,
	"ClusterRoleBinding": `subjects:[]subject roleRef:roleRef`,
	"subject":            `kind:s apiGroup:s name:s namespace:s`,
	"roleRef":            `kind:s apiGroup:s name:s`,

	"ImageStream": `spec:streamSpec status`,
	"streamSpec":  `lookupPolicy dockerImageRepository:s tags:[]tag`,
	"tag":         `name:s annotations:{}s from:reference reference:b generation:i importPolicy referencePolicy`,
	"Template":    `message:s objects parameters:[]parameter labels:{}s`,
	"parameter":   `name:s displayName:s description:s value:s generate:s from:s required:b`,
	"SecurityContextConstraints": `priority:i allowPrivilegedContainer:b defaultAddCapabilities:[]s requiredDropCapabilities:[]s
		allowedCapabilities:[]s allowHostDirVolumePlugin:b volumes:[]s allowedFlexVolumes allowHostNetwork:b allowHostPorts:b allowHostPID:b
		allowHostIPC:b seLinuxContext runAsUser supplementalGroups fsGroup readOnlyRootFilesystem:b users:[]s groups:[]s seccompProfiles:[]s
		*allowPrivilegeEscalation:b *defaultAllowPrivilegeEscalation:b *allowedUnsafeSysctls:[]s *forbiddenSysctls:[]s`,
}

var shapeFields = sync.OnceValue(func() map[string]map[string]string {
	parsed := map[string]map[string]string{}
	for name, text := range shapes {
		if name[0] < 'a' {
			text += " apiVersion:s kind:s metadata:meta"
		}
		parsed[name] = map[string]string{}
		for field := range strings.FieldsSeq(text) {
			key, fieldType, _ := strings.Cut(field, ":")
			parsed[name][key] = fieldType
		}
	}
	return parsed
})

// conform does what decoding into the server's Go types does: it silently drops
// unknown and null fields, and refuses a value of the wrong type.
func conform(r *Resource, object Object, release string) error {
	if object == nil {
		return badRequest("the request has no object")
	}
	var err error
	if _, described := shapes[r.Kind]; described {
		err = conformValue(map[string]any(object), r.Kind, release)
	} else if object["metadata"] != nil {
		err = conformValue(object["metadata"], "meta", release)
		if spec := podSpecOf(r, object); before311(release) {
			spec.Remove("readinessGates")
			spec.Remove("securityContext", "sysctls")
		}
	}
	if err != nil {
		return badRequest("%s in version %q cannot be handled as a %s: %v", r.Kind, r.Versions[0], r.Kind, err)
	}
	if !object.Bool("spec", "unschedulable") {
		object.Remove("spec", "unschedulable")
	}
	return nil
}

func conformValue(value any, valueType, release string) error {
	fits := false
	switch typed := value.(type) {
	case string:
		if fits = valueType == "s"; valueType == "bytes" {
			_, err := base64.StdEncoding.DecodeString(typed)
			return err
		}
	case bool:
		fits = valueType == "b"
	case int64:
		fits = valueType == "i"
	case []any:
		if itemType, isList := strings.CutPrefix(valueType, "[]"); isList {
			for _, item := range typed {
				if err := conformValue(item, itemType, release); err != nil {
					return err
				}
			}
			return nil
		}
	case map[string]any:
		if strings.HasPrefix(valueType, "{}") || shapeFields()[valueType] != nil {
			return conformMap(typed, valueType, release)
		}
	}
	if !fits {
		return fmt.Errorf("unexpected value %.40s", mustJSON(value))
	}
	return nil
}

func conformMap(object Object, shape, release string) error {
	fields := shapeFields()[shape]
	for key, value := range object {
		fieldType, known := strings.CutPrefix(shape, "{}")
		if !known {
			if fieldType, known = fields[key]; !known && release != "3.9" {
				fieldType, known = fields["+"+key]
			}
			if !known && !before311(release) {
				fieldType, known = fields["*"+key]
			}
		}
		switch {
		case !known || value == nil:
			delete(object, key)
		case fieldType != "":
			if err := conformValue(value, fieldType, release); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			if strings.HasPrefix(fieldType, "{}") && len(asObject(value)) == 0 {
				delete(object, key)
			}
		}
	}
	return nil
}
