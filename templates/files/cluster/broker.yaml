# From 3.10 on, the Ansible service broker keeps its data in these.
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: bundles.automationbroker.io}
spec:
  group: automationbroker.io
  version: v1alpha1
  scope: Namespaced
  names: {kind: Bundle, singular: bundle, plural: bundles}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: bundleinstances.automationbroker.io}
spec:
  group: automationbroker.io
  version: v1alpha1
  scope: Namespaced
  names: {kind: BundleInstance, singular: bundleinstance, plural: bundleinstances}
---
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: bundlebindings.automationbroker.io}
spec:
  group: automationbroker.io
  version: v1alpha1
  scope: Namespaced
  names: {kind: BundleBinding, singular: bundlebinding, plural: bundlebindings}
