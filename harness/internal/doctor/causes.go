package doctor

import (
	"cmp"
	"slices"
)

type causeID string

const (
	restartLoop        causeID = "restart-loop"
	frameworkRemoved   causeID = "removed"
	disconnected       causeID = "disconnected"
	noRoles            causeID = "no-roles"
	suppressed         causeID = "suppressed"
	subscribedTwice    causeID = "subscribed-twice"
	offersExpire       causeID = "offers-expire"
	offersFragmented   causeID = "offers-fragmented"
	offersIncomplete   causeID = "offers-incomplete"
	quotaLimit         causeID = "quota-limit"
	quotaGuarantee     causeID = "quota-guarantee"
	offersHoarded      causeID = "offers-hoarded"
	hiddenUse          causeID = "hidden-use"
	hiddenFrameworks   causeID = "hidden-frameworks"
	declineLoop        causeID = "decline-loop"
	filtered           causeID = "filtered"
	unexplained        causeID = "unexplained"
	constraintsExclude causeID = "constraints"
	capabilityMissing  causeID = "capability-missing"
	reservedElsewhere  causeID = "reserved"
	hiddenReservation  causeID = "hidden-reservation"
	agentsDrained      causeID = "agents-drained"
	agentsDeactivated  causeID = "agents-deactivated"
	agentsDisconnected causeID = "agents-disconnected"
	agentsDown         causeID = "agents-down"
	agentsUnreachable  causeID = "agents-unreachable"
	leftoversTooSmall  causeID = "leftovers-too-small"
	agentsFull         causeID = "agents-full"
	noAgents           causeID = "no-agents"
	attributeNotRole   causeID = "attribute-not-role"
	scheduleUnmatched  causeID = "schedule-unmatched"
)

// A tier says how near a cause is to being all that stands in the way. Lower tiers rank first.
type tier int

const (
	shutOut    tier = iota // the framework would get nothing, whatever the agents had
	contested              // there are resources that it could use
	outOfReach             // there are idle resources, but not for it
	exhausted              // there is nothing to offer
	aside                  // worth knowing, but not what withholds offers
)

type causeText struct {
	id              causeID
	tier            tier
	summary, remedy string
}

// catalogue is in the order that breaks ties.
var catalogue = []causeText{
	{restartLoop, shutOut, "The framework keeps leaving and coming back under a new id.",
		"Find in the scheduler's log why it exits or loses its connection. Have it store its id and subscribe " +
			"with it, and set a failover_timeout that outlasts a restart. " +
			"If each is a short job of its own, this is as it should be."},
	{frameworkRemoved, shutOut, "The master has removed the framework.",
		"It was torn down, or stayed away past its failover_timeout. " +
			"Subscribe without the old id, and with a longer failover_timeout."},
	{disconnected, shutOut, "The framework is disconnected or inactive.",
		"Check that its scheduler runs and reaches the leading master, and have it subscribe again with the same id."},
	{noRoles, shutOut, "The framework is subscribed to no role.",
		"With MULTI_ROLE, only FrameworkInfo.roles counts. List a role there."},
	{suppressed, shutOut, "The framework has suppressed its offers.",
		"Have it send REVIVE when it has work, and check suppressed_roles in its SUBSCRIBE. " +
			"If it has no work, this is as it should be."},
	{subscribedTwice, shutOut, "The framework is subscribed more than once under one name.",
		"Stop the stale scheduler and TEARDOWN its id, which kills its tasks. " +
			"Have the scheduler store its id and subscribe with it."},
	{offersExpire, shutOut, "Its offers time out before it answers them.",
		"Have it accept or decline each offer sooner, or raise the master's --offer_timeout."},
	{offersFragmented, contested, "The offers that it holds are fragments of the same agents.",
		"Mesos never merges outstanding offers. " +
			"Pass all of an agent's offers in one ACCEPT, or decline them with refuse_seconds 0 to get one."},
	{offersIncomplete, contested, "Its offers lack a resource that tasks may need.",
		"If its tasks need it, add it to the agents' --resources, release its reservation, " +
			"or end the tasks that use it. " +
			"To get what was freed since an offer was made, decline that offer with refuse_seconds 0."},
	{quotaLimit, contested, "Its role has reached its quota limit.",
		"Raise the limit with UPDATE_QUOTA, or end tasks or release reservations of the role. " +
			"Before Mesos 1.9, the guarantee is also the limit."},
	{quotaGuarantee, contested, "Resources are held back for another role's quota guarantee.",
		"Lower that guarantee, give this role one, or add agents. " +
			"Mesos holds resources back even for a role with no framework."},
	{offersHoarded, contested, "Other frameworks hold the resources as offers and do not answer.",
		"Have them decline what they do not use and SUPPRESS when idle. " +
			"The master's --offer_timeout helps only if their share is the higher; " +
			"a quota limit on a role of their own bounds them."},
	{hiddenUse, contested, "What looks idle may be in use by roles that this principal may not view.",
		"Ask again as a principal whom the ACL view_roles allows every role."},
	{hiddenFrameworks, contested, "Frameworks that this principal may not view may be taking the offers.",
		"Ask again as a principal whom the ACL view_frameworks allows every user."},
	{declineLoop, contested, "Frameworks ahead of it by share decline the resources and are offered them again.",
		"Have them SUPPRESS when idle, or decline with a long refuse_seconds. " +
			"Or move this framework to a role with a quota guarantee or a higher weight."},
	{filtered, contested, "The framework has filtered the resources.",
		"Have it send REVIVE when it has work, which clears its filters, " +
			"or use a shorter refuse_seconds in DECLINE and ACCEPT."},
	{unexplained, contested, "Resources that it could use are idle, and the API does not show why.",
		"Sample for longer than --allocation_interval. Check the master's --whitelist. " +
			"With quota set, a new leader offers nothing until most agents are back."},
	{constraintsExclude, outOfReach, "Its offer constraints exclude the agents that have room.",
		"Loosen the constraints with UPDATE_FRAMEWORK, or give agents the attributes that they ask for."},
	{capabilityMissing, outOfReach, "The idle resources need a capability that it lacks.",
		"Add the capability to its FrameworkInfo, if the scheduler can handle such resources."},
	{reservedElsewhere, outOfReach, "The idle resources are reserved for another role.",
		"Subscribe to that role or one below it, or release the reservation: UNRESERVE_RESOURCES, " +
			"or the agent's --resources and --default_role."},
	{hiddenReservation, outOfReach, "Resources are reserved for a role that this principal may not view.",
		"Ask again as a principal whom the ACL view_roles allows every role, to see whose they are."},
	{agentsDrained, outOfReach, "Agents are draining or drained.",
		"Send REACTIVATE_AGENT for each once it is drained and its maintenance is done."},
	{agentsDeactivated, outOfReach, "Agents are deactivated.", "Send REACTIVATE_AGENT for each."},
	{agentsDisconnected, outOfReach, "Agents are not connected to the master.",
		"Check that the agents run and reach the leading master."},
	{agentsDown, exhausted, "Machines are down for maintenance.",
		"Send STOP_MAINTENANCE for them, then start their agents."},
	{agentsUnreachable, exhausted, "Agents are unreachable.",
		"Restore their network or restart them. Send MARK_AGENT_GONE for those that will not return."},
	{leftoversTooSmall, exhausted, "What is left on the agents is too small to be offered.",
		"End tasks, add agents, or lower the minimum."},
	{agentsFull, exhausted, "Agents are full: they have no cpus or no mem left.",
		"End tasks or add agents. Mesos does not preempt tasks to restore fair shares."},
	{noAgents, exhausted, "No agent is registered.", "Start agents, and check their --master flag and their logs."},
	{attributeNotRole, aside, "Agents have an attribute that names its role, but attributes are not roles.",
		"An attribute sets nothing aside. Reserve resources for the role, " +
			"as in --resources='cpus(ROLE):4;mem(ROLE):4096', or with RESERVE_RESOURCES."},
	{scheduleUnmatched, aside, "The maintenance schedule names machines that match no agent.",
		"Give each machine both the hostname and the IP with which its agent registered. " +
			"Until then, no framework hears of the maintenance."},
}

func catalogueIndex(id causeID) int {
	return slices.IndexFunc(catalogue, func(text causeText) bool { return text.id == id })
}

func newCause(id causeID, evidence ...string) Cause {
	text := catalogue[catalogueIndex(id)]
	return Cause{ID: string(id), Summary: text.summary, Remedy: text.remedy, Evidence: evidence, tier: text.tier}
}

// rank orders causes by tier, then by how many agents each accounts for.
func rank(causes []Cause) []Cause {
	slices.SortStableFunc(causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(b.Agents, a.Agents),
			cmp.Compare(catalogueIndex(causeID(a.ID)), catalogueIndex(causeID(b.ID))))
	})
	return causes
}
