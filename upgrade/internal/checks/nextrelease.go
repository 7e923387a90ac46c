package checks

// NextRelease finds what the release that an upgrade leads to has removed or changed. It reads only what every
// release has, and nothing of the impact, so it can judge a cluster that is two releases behind.
var NextRelease = []Check{
	newlyFatalSettings, gitLabLogins, commandsInHooks,
	WithAPI(podSysctls, constraintSysctls, priorityClasses, autoscalers, addOnsLeftOut),
}
