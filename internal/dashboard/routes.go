package dashboard

import (
	"net/http"
	"net/url"
	"slices"

	"github.com/hookline/hookline/internal/auth"
	"github.com/hookline/hookline/internal/service"
	"github.com/hookline/hookline/resource"
)

// route is a page, or a form's target.
type route struct {
	method, path string
	right        auth.Right
	handle       handler
	from         string // the path of a form's page, which is shown again if the form is refused
}

// anyone marks the routes that need no sign-in.
const anyone auth.Right = "anyone"

func (r route) pattern() string { return r.method + " " + r.path }

func get(path string, right auth.Right, handle handler) route {
	return route{http.MethodGet, path, right, handle, ""}
}

// post is the target of a form on the page at from. Its own path is from and then suffix.
func post(from, suffix string, right auth.Right, handle handler) route {
	return route{http.MethodPost, from + suffix, right, handle, from}
}

// A route under workspacePath is authorized within that workspace. The pages
// for new things are not under their lists, where any word may be an id.
const (
	signInPath         = "/sign-in"
	operatorSignInPath = signInPath + "/operator"
	codePath           = signInPath + "/code"
	forgotPasswordPath = signInPath + "/forgot"
	staffAccountPath   = "/account"
	overviewPath       = "/overview"
	workspacesPath     = "/workspaces"
	eventTypesPath     = "/event-types"
	allDeliveriesPath  = "/deliveries"
	refusedPath        = "/refused-events"
	failingPath        = "/failing"
	serverRecoveryPath = "/replay"
	staffPath          = "/staff"
	staffPersonPath    = staffPath + "/{id}"

	workspacePath     = "/w/{workspace}"
	endpointsPath     = workspacePath + "/endpoints"
	endpointPath      = endpointsPath + "/{id}"
	recoveryPath      = endpointPath + "/recovery"
	deliveryPath      = workspacePath + "/deliveries/{id}"
	eventsPath        = workspacePath + "/events"
	eventPath         = eventsPath + "/{id}"
	sourcesPath       = workspacePath + "/sources"
	sourcePath        = sourcesPath + "/{id}"
	keysPath          = workspacePath + "/keys"
	deliveriesPath    = workspacePath + "/deliveries"
	notificationsPath = workspacePath + "/notifications"
	callbacksPath     = workspacePath + "/callbacks"
	settingsPath      = workspacePath + "/settings"
	membersPath       = workspacePath + "/members"
	memberPath        = membersPath + "/{id}"
	accountPath       = workspacePath + "/account"

	authenticatorSuffix = "/authenticator"
)

type operations = service.Service

func routeTable() []route {
	const (
		read    = auth.Read
		manage  = auth.Manage
		operate = auth.Operate
		inspect = auth.Inspect

		newEndpoint  = workspacePath + "/new-endpoint"
		editEndpoint = endpointPath + "/edit"
		signing      = endpointPath + "/secret"
		replay       = endpointPath + "/replay"
		cancel       = endpointPath + "/cancel"
	)
	return slices.Concat(accountRoutes(accountPath), accountRoutes(staffAccountPath), []route{
		get("/{$}", anyone, goHome),
		get(signInPath, anyone, showSignIn("sign_in")),
		post(signInPath, "", anyone, signIn),
		get(operatorSignInPath, anyone, showSignIn("sign_in_operator")),
		post(operatorSignInPath, "", anyone, signInOperator),
		get(codePath, anyone, showCodeForm),
		post(codePath, "", anyone, submitCode),
		get(ssoPath, anyone, singleSignOn(beginSingleSignOn)),
		get(ssoCallbackPath, anyone, singleSignOn(finishSingleSignOn)),
		get("/portal/{id}", anyone, showPortalLink),
		post("/portal/{id}", "", anyone, redeemPortalLink),
		get("/invite/{id}", anyone, showInvitation),
		post("/invite/{id}", "", anyone, acceptInvitation),
		get(forgotPasswordPath, anyone, showForgotPassword),
		post(forgotPasswordPath, "", anyone, askForReset),
		get("/reset/{id}", anyone, showReset),
		post("/reset/{id}", "", anyone, resetPassword),
		{http.MethodPost, "/sign-out", anyone, signOut, ""},

		get(overviewPath, inspect, showOverview),
		post(overviewPath, "/pause", auth.RecoverAll, setPause(true)),
		post(overviewPath, "/resume", auth.RecoverAll, setPause(false)),
		get(failingPath, inspect, listFailing),
		get(workspacesPath, inspect, listWorkspaces),
		get("/new-workspace", operate, showWorkspaceForm),
		post("/new-workspace", "", operate, createWorkspace),
		get(allDeliveriesPath, inspect, listDeliveries),
		get(allDeliveriesPath+"/export", inspect, lingering(exportDeliveries)),
		get(serverRecoveryPath, auth.RecoverAll, showServerRecovery),
		post(serverRecoveryPath, "", auth.RecoverAll, replayEverywhere),
		post(serverRecoveryPath, "/retry", auth.RecoverAll, retryEverywhere),
		get(eventTypesPath, inspect, listCatalog),
		get("/new-event-type", operate, showEventTypeForm),
		post("/new-event-type", "", operate, saveEventType),
		get(eventTypesPath+"/{id}", operate, showEventTypeForm),
		post(eventTypesPath+"/{id}", "", operate, saveEventType),
		post(eventTypesPath+"/{id}", "/delete", operate, act((*operations).DeleteEventType, eventTypesPath, "deleted")),
		get("/profiles", inspect, listProfiles),
		get(refusedPath, inspect, listPage("refused_events", (*operations).RefusedEvents)),
		post(refusedPath, "/{id}/retry", auth.RecoverAll, act((*operations).RetryRefusedEvent, refusedPath, "requeued")),
		post(refusedPath, "/{id}/discard", operate, act((*operations).DiscardRefusedEvent, refusedPath, "deleted")),
		get("/keys", inspect, listKeys),
		post("/keys", "", operate, createKey),
		post("/keys", "/{id}/revoke", operate, revokeKey),
		get("/audit", inspect, listAudit),
		get("/audit/export", inspect, lingering(exportAudit)),

		get(staffPath, inspect, listPage("staff", (*operations).ListStaff)),
		get("/new-staff", operate, showStaffForm),
		post("/new-staff", "", operate, saveStaff),
		get(staffPersonPath, operate, showStaffForm),
		post(staffPersonPath, "", operate, saveStaff),
		post(staffPersonPath, "/list", operate, listStaffPerson),
		post(staffPersonPath, "/invite", operate, inviteStaff),
		post(staffPersonPath, "/sign-out", operate, act((*operations).SignOutStaff, staffPersonPath, "ended")),
		post(staffPersonPath, "/reset-authenticator", operate, act((*operations).ResetStaffAuthenticator, staffPersonPath, "no-totp")),
		post(staffPersonPath, "/delete", operate, deleteStaff),

		get(workspacePath, auth.View, func(r *request) error { return r.redirect(r.link(endpointsPath)) }),
		get(endpointsPath, auth.View, listEndpoints),
		get(newEndpoint, manage, showEndpointForm),
		post(newEndpoint, "", manage, saveEndpoint),
		post(newEndpoint, "/preview", manage, previewFilter),
		post(newEndpoint, "/transform/preview", manage, previewTransform),
		post(newEndpoint, "/test", manage, testURL),
		get(endpointPath, read, showEndpoint),
		post(endpointPath, "/test", auth.Recover, lingering(testEndpoint)),
		post(endpointPath, "/enable", auth.Recover, switchEndpoint(resource.EndpointInput{Enabled: new(true)}, recoveryPath)),
		post(endpointPath, "/disable", manage, switchEndpoint(resource.EndpointInput{Enabled: new(false)}, endpointPath)),
		post(endpointPath, "/pause", auth.Recover, switchEndpoint(resource.EndpointInput{Paused: new(true)}, endpointPath)),
		post(endpointPath, "/resume", auth.Recover, switchEndpoint(resource.EndpointInput{Paused: new(false)}, endpointPath)),
		post(endpointPath, "/delete", manage, act((*operations).DeleteEndpoint, endpointsPath, "deleted")),
		get(editEndpoint, manage, showEndpointForm),
		post(editEndpoint, "", manage, saveEndpoint),
		post(editEndpoint, "/preview", manage, previewFilter),
		post(editEndpoint, "/transform/preview", manage, previewTransform),
		post(editEndpoint, "/test", manage, testURL),
		get(signing, manage, showSigning),
		post(signing, "", manage, rotateSecret),
		post(signing, "/reveal", manage, revealSecret),
		post(signing, "/remove", manage, act((*operations).RemoveSecret, endpointPath, "unsigned")),
		get(recoveryPath, auth.Recover, showRecovery),
		post(recoveryPath, "/test", auth.Recover, lingering(testEndpoint)),
		post(recoveryPath, "", auth.Recover, lingering(catchUp)),
		post(recoveryPath, "/retry", auth.Recover, lingering(retryEndpoint)),
		post(recoveryPath, "/resume", auth.Recover, switchEndpoint(resource.EndpointInput{Paused: new(false)}, recoveryPath)),
		get(replay, auth.Recover, endpointPage("endpoint_replay", url.Values{"which": {"missed"}})),
		post(replay, "", auth.Recover, lingering(replayEndpoint)),
		get(cancel, auth.Recover, endpointPage("endpoint_cancel", nil)),
		post(cancel, "", auth.Recover, lingering(cancelWaiting)),

		get(deliveriesPath, read, listDeliveries),
		get(deliveriesPath+"/export", read, lingering(exportDeliveries)),
		get(deliveryPath, read, showDelivery),
		get(deliveryPath+"/body", auth.Payloads, downloadBody),
		post(deliveryPath, "/retry", auth.Recover, retryDelivery),
		post(deliveryPath, "/resend", auth.Recover, resendDelivery),
		post(deliveryPath, "/give-up", auth.Recover, act((*operations).GiveUp, deliveryPath, "")),
		post(deliveryPath, "/cancel", auth.Recover, cancelDelivery),
		get(eventsPath, read, listEvents),
		post(eventsPath, "/erase-subject", manage, lingering(eraseSubject)),
		get(eventPath, read, showEvent),
		post(eventPath, "/erase", manage, act((*operations).EraseEvent, eventsPath, "erased")),
		get(workspacePath+"/new-event", auth.Publish, showEventForm),
		post(workspacePath+"/new-event", "", auth.Publish, sendEvent),
		get(workspacePath+"/insights", read, showInsights),
		get(workspacePath+"/catalog", auth.Catalog, listCatalog),
		get(workspacePath+"/guide", read, showGuide),

		get(sourcesPath, read, listPage("sources", (*operations).Sources)),
		get(workspacePath+"/new-source", operate, showSourceForm),
		post(workspacePath+"/new-source", "", operate, createSource),
		get(sourcePath, read, showSource),
		post(sourcePath, "", operate, describeSource),
		post(sourcePath, "/secret", operate, rotateSourceSecret),
		post(sourcePath, "/delete", operate, act((*operations).DeleteSource, sourcesPath, "deleted")),

		get(notificationsPath, read, listNotifications),
		post(notificationsPath, "/read", manage, markNotificationsRead),
		post(notificationsPath, "/{id}/read", manage, markNotificationRead),
		get(callbacksPath, read, showCallbacks),
		post(callbacksPath, "", manage, rotateCallbackSecret),
		get(keysPath, auth.Keys, listKeys),
		post(keysPath, "", auth.EditKeys, createKey),
		post(keysPath, "/{id}/revoke", auth.EditKeys, revokeKey),
		get(workspacePath+"/audit", read, listAudit),
		get(workspacePath+"/audit/export", read, lingering(exportAudit)),
		get(settingsPath, inspect, showWorkspaceForm),
		post(settingsPath, "", operate, saveWorkspace),
		post(settingsPath, "/delete", operate, deleteWorkspace),

		get(membersPath, read, listPage("members", (*operations).Members)),
		get(workspacePath+"/new-member", auth.People, showNewMember),
		post(workspacePath+"/new-member", "", auth.People, addMember),
		get(memberPath, auth.People, showMemberForm),
		post(memberPath, "", auth.People, saveMember),
		post(memberPath, "/portal-link", operate, createPortalLink),
		post(memberPath, "/invite", auth.People, inviteMember),
		post(memberPath, "/sign-out", operate, act((*operations).SignOutMember, memberPath, "ended")),
		post(memberPath, "/reset-authenticator", operate, act((*operations).ResetAuthenticator, memberPath, "no-totp")),
		post(memberPath, "/delete", auth.People, act((*operations).DeleteMember, membersPath, "removed")),
	})
}
