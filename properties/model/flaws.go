package model

// A Flaw is the reason why the cluster should refuse something. "" is no flaw.
type Flaw string

// Unsure stands for a flaw where the cluster may either accept or refuse.
const Unsure Flaw = "unsure"

// The flaws of a scheduler call's envelope.
const (
	BadMethod        Flaw = "bad-method"
	BadContentType   Flaw = "bad-content-type"
	BadAccept        Flaw = "bad-accept"
	BrokenBody       Flaw = "broken-body"
	UnknownType      Flaw = "unknown-type"
	NoPayload        Flaw = "no-payload"
	NoFrameworkID    Flaw = "no-framework-id"
	UnknownFramework Flaw = "unknown-framework"
	NotConnected     Flaw = "disconnected"
	NoStreamID       Flaw = "no-stream-id"
	WrongStreamID    Flaw = "wrong-stream-id"
	StrayStreamID    Flaw = "stray-stream-id"
)

// The flaws of a FrameworkInfo.
const (
	BadRole         Flaw = "bad-role"
	DuplicateRole   Flaw = "duplicate-role"
	RolesMismatch   Flaw = "roles-without-multi-role"
	StraySuppressed Flaw = "stray-suppressed-role"
	HugeFailover    Flaw = "huge-failover-timeout"
	BadConstraints  Flaw = "bad-constraints"
	IDsDiffer       Flaw = "ids-differ"
	RemovedID       Flaw = "removed-id"
	OtherPrincipal  Flaw = "other-principal"
	OtherUser       Flaw = "other-user"
	OtherCheckpoint Flaw = "other-checkpoint"
)

// The flaws of the offer ids in a call. The first three are also how an offer ends.
const (
	Used          Flaw = "used-offer"
	Stale         Flaw = "stale-offer"
	Withdrawn     Flaw = "rescinded-offer"
	NoOffers      Flaw = "no-offers"
	UnknownOffer  Flaw = "unknown-offer"
	RepeatedOffer Flaw = "repeated-offer"
	ForeignOffer  Flaw = "foreign-offer"
	MixedAgents   Flaw = "mixed-agents"
	MixedRoles    Flaw = "mixed-roles"
	OldMaster     Flaw = "offer-of-old-master"
)

// The flaws of a task.
const (
	BadOffers     Flaw = "bad-offers" // its ACCEPT has a flaw
	BadID         Flaw = "bad-id"
	DuplicateID   Flaw = "duplicate-id"
	WrongAgent    Flaw = "wrong-agent"
	NoCommand     Flaw = "no-command"
	TwoCommands   Flaw = "command-and-executor"
	NoResources   Flaw = "no-resources"
	BadResources  Flaw = "bad-resources"
	NegativeGrace Flaw = "negative-grace"
	HasID         Flaw = "operation-id"
	TooLarge      Flaw = "too-large"
	SamePort      Flaw = "same-port"
	BadGroup      Flaw = "bad-group" // another member has a flaw
)

// The flaws of an operation on reservations or volumes.
const (
	NotDynamic   Flaw = "not-dynamic"
	Static       Flaw = "static"
	OtherRole    Flaw = "other-role"
	HoldsVolume  Flaw = "holds-volume"
	NotVolume    Flaw = "not-a-volume"
	Unreserved   Flaw = "unreserved"
	Incapable    Flaw = "incapable"
	InUse        Flaw = "in-use"
	SharedVolume Flaw = "shared"
	BadSize      Flaw = "bad-size"
	UnknownAgent Flaw = "unknown-agent"
)

// The flaws of a maintenance call.
const (
	EmptyMachine    Flaw = "empty-machine"
	RepeatedMachine Flaw = "repeated-machine"
	DropsDown       Flaw = "drops-down-machine"
	NotDraining     Flaw = "not-draining"
	NotDown         Flaw = "not-down"
	NotDeactivated  Flaw = "not-deactivated"
)

// The flaws of a quota or a weight.
const (
	Negative            Flaw = "negative"
	NotScalar           Flaw = "not-scalar"
	BeyondMaximum       Flaw = "beyond-maximum"
	GuaranteeAboveLimit Flaw = "guarantee-above-limit"
	GuaranteeTooLarge   Flaw = "guarantee-above-cluster"
	LimitTooLarge       Flaw = "limit-above-cluster"
	LimitBelowUse       Flaw = "limit-below-use"
	NotPositive         Flaw = "not-positive"
)
