package cluster

import (
	"slices"
	"strings"

	"github.com/mesoscheck/mesoscheck/properties/history"
)

// A rule says what some flags mean to the suite. A flag may have several rules.
type rule struct {
	of    program // both if empty
	flags string  // names, separated by spaces
	kind  ruleKind
	// when picks the values that the rule is about. It sees the value in effect, whoever chose it.
	when     condition
	disables []history.Feature
	because  string
}

type ruleKind int

const (
	// neutral flags change nothing that a property checks.
	// What a module or an isolator does is judged as the build's own.
	neutral ruleKind = iota
	// modelled flags are read into the [Configuration], and the driver and the model follow them.
	modelled
	// disabling flags take features away, so that the properties that need these are unsupported.
	disabling
	// refused flags have values under which no verdict could be trusted.
	refused
	// reserved flags are the harness's to set. A user may give them no value at all.
	reserved
)

func features(list ...history.Feature) []history.Feature { return list }

// flagTable has every flag of mesos-master and mesos-agent in Apache Mesos 1.7.1 to 1.11.0 and in Clusterd.
// A flag that it lacks is passed on, and taken to be neutral.
var flagTable = []rule{{
	kind: reserved, flags: "ip ip6 port advertise_ip advertise_port ip_discovery_command ip6_discovery_command",
	because: "the harness chooses each daemon's address, and keeps it off the network",
}, {
	kind: reserved, flags: "hostname master zk quorum master_contender master_detector",
	because: "the harness names the daemons and connects them",
}, {
	kind: reserved, flags: "work_dir runtime_dir fetcher_cache_dir",
	because: "the harness gives each daemon folders of its own, and removes them",
}, {
	kind: reserved, flags: "resources attributes default_role allocation_interval offer_timeout registry",
	because: "the shape of each case decides it",
}, {
	kind: reserved, flags: "roles weights whitelist",
	because: "the properties know only the roles, weights and agents that a case sets up",
}, {
	kind: reserved,
	flags: `authenticate_http_readonly authenticate_http_readwrite authenticate_http_frameworks
		authenticate_http_executors`,
	because: "the harness decides who must authenticate",
}, {
	kind: reserved, flags: "recover reconfiguration_policy executor_environment_variables switch_user root_submissions",
	because: "restarts and executors depend on the harness's value",
}, {
	kind: reserved, flags: "quiet log_dir",
	because: "the harness reads a crash from the daemon's standard error",
}, {
	kind: reserved, flags: "help version",
	because: "the daemon would exit instead of serving",
}, {
	kind: refused, of: masterProgram, flags: "roles", when: isSet,
	because: "cases need roles of their own",
}, {
	kind: refused, of: masterProgram, flags: "whitelist", when: onOwnCluster(isNot("*")),
	because: "every agent of a case must be offered",
}, {
	kind: refused, of: masterProgram, flags: "root_submissions", when: barsRoot,
	because: "the harness's frameworks run as root",
}, {
	kind: refused, of: agentProgram, flags: "default_role", when: isNot("*"),
	because: "the shape of each case decides what is reserved",
}, {
	kind: refused, flags: "acls", when: mayDenyTheHarness,
	because: "a denial would be taken for a defect",
}, {
	kind: refused, flags: "authorizers authorizer", when: isNot("local"),
	because: "a module's denial would be taken for a defect",
}, {
	kind: refused, flags: "firewall_rules", when: mentions("/api/v1"),
	because: "the harness needs the v1 APIs",
}, {
	kind: refused, of: masterProgram, flags: "authenticate_agents", when: onWithoutAgents("credential"),
	because: "no agent could register",
}, {
	kind: refused, of: masterProgram, flags: "require_agent_domain", when: onWithoutAgents("domain"),
	because: "no agent could register",
}, {
	kind: refused, of: agentProgram, flags: "domain", when: setWithoutMasters("domain"),
	because: "no agent could register",
}, {
	kind: refused, of: masterProgram, flags: "log_auto_initialize", when: onOwnCluster(isNot("true")),
	because: "each durable cluster starts with an empty registry",
}, {
	kind: refused, of: masterProgram, flags: "registry_fetch_timeout registry_store_timeout",
	when: onOwnCluster(below("5secs")), because: "a busy machine would make the master abort",
}, {
	kind: refused, of: masterProgram, flags: "max_executors_per_agent", when: isSet,
	because: "the master would hold back offers that the properties count as owed",
}, {
	kind: refused, of: masterProgram, flags: "max_operator_event_stream_subscribers", when: below("1"),
	because: "cases subscribe to the master's events",
}, {
	kind: refused, of: agentProgram, flags: "resource_estimator qos_controller resource_provider_config_dir",
	when: isSet, because: "the suite cannot account for resources that are revocable or come from a provider",
}, {
	kind: refused, of: agentProgram, flags: "containerizers", when: omits("mesos"),
	because: "the cases' tasks have no image",
}, {
	kind: refused, of: agentProgram, flags: "default_container_info", when: mentions("image"),
	because: "the cases' tasks and executors must run in the agent's own file system",
}, {
	kind: refused, of: agentProgram, flags: "executor_registration_timeout", when: below("5secs"),
	because: "the agent would end executors that are only starting",
}, {
	kind: refused, of: agentProgram, flags: "registration_backoff_factor", when: above("5secs"),
	because: "agents would be taken for lost while they back off",
}, {
	kind: disabling, of: masterProgram, flags: "role_sorter framework_sorter", when: isNot("drf"),
	disables: features(history.DRF),
}, {
	kind: disabling, of: masterProgram, flags: "allocator", when: isNot("hierarchical", "HierarchicalDRF"),
	disables: features(history.DRF),
}, {
	kind: disabling, of: masterProgram, flags: "weights", when: isSet,
	disables: features(history.DRF),
}, {
	kind: disabling, of: masterProgram, flags: "credentials http_authenticators http_framework_authenticators",
	when: isGiven, disables: features(history.Authentication),
}, {
	// A master that forgets a removed framework takes it back, from its scheduler or from an agent that returns.
	kind: disabling, of: masterProgram, flags: "max_completed_frameworks", when: below(completedFrameworks),
	disables: features(history.RemovedFrameworks, history.Faults),
}, {
	kind: disabling, of: masterProgram, flags: "agent_ping_timeout", when: pingsOutOfRange,
	disables: features(history.Faults),
}, {
	kind: disabling, of: masterProgram, flags: "agent_removal_rate_limit", when: isSet,
	disables: features(history.Faults),
}, {
	kind: disabling, of: masterProgram, flags: "agent_reregister_timeout registry_max_agent_age", when: below("10mins"),
	disables: features(history.Faults),
}, {
	kind: disabling, of: masterProgram, flags: "registry_max_agent_count max_unreachable_tasks_per_framework",
	when: below("100"), disables: features(history.Faults),
}, {
	kind: disabling, of: masterProgram, flags: "allocator_agent_recovery_factor", when: above("1"),
	disables: features(history.Faults),
}, {
	kind: disabling, of: agentProgram, flags: "recovery_timeout", when: below("10mins"),
	disables: features(history.Faults),
}, {
	kind: disabling, of: agentProgram, flags: "executor_reregistration_timeout", when: below("500ms"),
	disables: features(history.Faults),
}, {
	kind: disabling, of: masterProgram, flags: "zk_session_timeout", when: given(above("20secs")),
	disables: features(history.ZooKeeper),
}, {
	kind: disabling, of: masterProgram, flags: "firewall_rules", when: mentions("/metrics/snapshot"),
	disables: features(history.ZooKeeper),
}, {
	kind: disabling, of: masterProgram, flags: "offer_constraints_re2_max_mem", when: below("4KB"),
	disables: features(history.OfferConstraints),
}, {
	kind: disabling, of: masterProgram, flags: "offer_constraints_re2_max_program_size", when: below("100"),
	disables: features(history.OfferConstraints),
}, {
	kind: modelled, of: masterProgram,
	flags: `min_allocatable_resources filter_gpu_resources fair_sharing_excluded_resource_names domain
		max_agent_ping_timeouts`,
}, {
	kind: modelled, of: agentProgram, flags: "agent_features", // by the capabilities that agents register with
}, {
	kind: neutral,
	flags: `logging_level logbufsecs initialize_driver_logging external_log_file cleanup_log_files
		hostname_lookup memory_profiling modules modules_dir hooks http_cors_allowed_origins`,
}, {
	// Rate limits and authenticate_frameworks bind only the old scheduler driver. The recovery limits
	// apply only once agent_reregister_timeout has passed, and no case lasts that long.
	kind: neutral, of: masterProgram,
	flags: `rate_limits authenticate_frameworks authenticators authentication_v0_timeout
		recovery_agent_removal_limit allocator_recovery_timeout registry_gc_interval registry_strict
		max_completed_tasks_per_framework publish_per_framework_metrics cluster webui_dir`,
}, {
	kind: neutral, of: agentProgram,
	flags: `credential authenticatee authentication_backoff_factor authentication_timeout_min
		authentication_timeout_max http_authenticators http_credentials jwt_secret_key secret_resolver
		zk_session_timeout strict http_heartbeat_interval http_command_executor http_executor_domain_sockets
		domain_socket_location executor_shutdown_grace_period executor_reregistration_retry_interval
		max_completed_executors_per_framework gc_delay gc_disk_headroom gc_non_executor_container_sandboxes
		disk_watch_interval oversubscribed_resources_interval qos_correction_interval_min
		launcher launcher_dir isolation container_logger sandbox_directory frameworks_home hadoop_home
		fetcher_cache_size fetcher_stall_timeout systemd_enable_support systemd_runtime_directory`,
}, {
	// The settings of isolators, images and the Docker containerizer.
	kind: neutral, of: agentProgram,
	flags: `appc_* cgroups_* docker docker_* egress_* ingress_* image_* network_* perf_* seccomp_* xfs_*
		minimum_egress_rate_limit maximum_egress_rate_limit minimum_ingress_rate_limit maximum_ingress_rate_limit
		ephemeral_ports_per_container eth0_name lo_name check_agent_port_range_only enforce_container_ports
		container_ports_watch_interval container_ports_isolated_range container_disk_watch_interval
		enforce_container_disk_quota agent_subsystems allowed_devices nvidia_gpu_devices revocable_cpu_low_priority
		effective_capabilities bounding_capabilities default_container_dns default_container_shm_size
		disallow_sharing_agent_ipc_namespace disallow_sharing_agent_pid_namespace host_path_volume_force_creation
		volume_gid_range csi_plugin_config_dir disk_profile_adaptor`,
}}

// variableTable has the variables of libprocess that are no flags of a daemon, and that bear on a run.
var variableTable = map[string]rule{
	"LIBPROCESS_SSL_ENABLED": {when: isSet, because: "the harness speaks plain HTTP"},
	"SSL_ENABLED":            {when: isSet, because: "the harness speaks plain HTTP"},
	"LIBPROCESS_NUM_WORKER_THREADS": {
		when: below("2"), because: "with one thread, agents never register",
	},
	"LIBPROCESS_REQUIRE_PEER_ADDRESS_IP_MATCH": {
		when: isNot("false", "0"), because: "executors listen on loopback, and may connect from another address",
	},
}

// oldNames maps the deprecated names that Mesos still takes, and then reports, to today's.
var oldNames = map[string]string{
	"slave_reregister_timeout":     "agent_reregister_timeout",
	"recovery_slave_removal_limit": "recovery_agent_removal_limit",
	"slave_removal_rate_limit":     "agent_removal_rate_limit",
	"slave_ping_timeout":           "agent_ping_timeout",
	"max_slave_ping_timeouts":      "max_agent_ping_timeouts",
	"max_executors_per_slave":      "max_executors_per_agent",
	"user_sorter":                  "role_sorter",
	"authenticate":                 "authenticate_frameworks",
	"authenticate_slaves":          "authenticate_agents",
	"authenticate_http":            "authenticate_http_readwrite",
	"executor_secret_key":          "jwt_secret_key",
	"slave_subsystems":             "agent_subsystems",
	"allowed_capabilities":         "effective_capabilities",
}

// canonical returns the name by which the table knows a flag.
func canonical(name string) string {
	name = strings.ToLower(name) // as Mesos reads it
	if current, ok := oldNames[name]; ok {
		return current
	}
	return name
}

func (r rule) concerns(p program) bool { return r.of == "" || r.of == p }

// rulesFor returns the rules for one flag of a program.
func rulesFor(p program, name string) []rule {
	matches := func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	}
	return slices.DeleteFunc(slices.Clone(flagTable), func(r rule) bool {
		return !r.concerns(p) || !slices.ContainsFunc(strings.Fields(r.flags), matches)
	})
}
