const pollMs = 3000;
const mostFailedPolls = 5;

const statuses = {
  PENDING_APPROVAL: ["Waiting for your approval", "warn"],
  HOLDING: ["Holding the seats", ""],
  HELD: ["Seats held", "warn"],
  PAYING: ["Paying", ""],
  BOOKING: ["Issuing the tickets", ""],
  CONFIRMED: ["Confirmed", "good"],
  FAILED: ["Failed", "bad"],
  REJECTED: ["Rejected", "bad"],
  EXPIRED: ["Expired", "bad"],
  MANUAL_REVIEW: ["Needs your review", "warn"],
};

let order;
let pollTimer;
let failedPolls = 0;
let tornDown = false;

function draw() {
  const [label, tone] = statuses[order.status] ?? [order.status, ""];
  // Polling ends at a final status, but a refund or a review can still change the funds.
  const unsettled = order.final && (order.status === "MANUAL_REVIEW" || order.funds.status === "REFUND_PENDING");
  const parts = [
    element("header", "", element("strong", `badge ${tone}`, label), element("strong", "amount", order.amountFormatted)),
    order.bookingReference && element("p", "", "Booking reference ", element("strong", "", order.bookingReference)),
    order.failure_reason && element("p", "", order.failure_reason),
    element("p", "funds", order.funds.message),
    order.approvalPricing && element("small", "", order.approvalPricing.formatted),
    element("div", "actions",
      order.approvalUrl && linkButton("Review and approve", order.approvalUrl),
      order.confirmUrl && linkButton("Review and pay", order.confirmUrl),
      order.reviewUrl && linkButton("Open the review", order.reviewUrl),
      !order.final && order.expiresAt && element("small", "", `Expires ${new Date(order.expiresAt).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })}`),
      unsettled && button("Check again", poll)),
    itineraryView(order.itinerary),
  ];
  byID("order-id").textContent = order.orderId;
  byID("order").replaceChildren(...parts.filter(Boolean));
}

const holdsOrder = (result) => !result.isError && result.structuredContent?.orderId;

function showOrder(result) {
  if (!holdsOrder(result)) return showRefusal(result);
  const changed = JSON.stringify(result.structuredContent) !== JSON.stringify(order);
  if (changed || failedPolls > 0) notify();
  failedPolls = 0;
  order = result.structuredContent;
  // Drawing the same order again would take the focus from its buttons.
  if (changed) draw();
  pollLater();
}

function pollLater() {
  clearTimeout(pollTimer);
  if (!order.final && !tornDown) pollTimer = setTimeout(poll, pollMs);
}

// A failed read says nothing about the order, so the last view stays, marked as old.
async function poll() {
  const call = { name: "get_travel_order", arguments: { orderId: order.orderId } };
  const result = await request("tools/call", call).catch(() => ({ isError: true }));
  if (holdsOrder(result)) return showOrder(result);
  const givenUp = ++failedPolls >= mostFailedPolls;
  const cause = result.structuredContent?.error?.message ?? "";
  notify(`The order could not be read, so this may be out of date. ${cause}`, givenUp && button("Try again", poll));
  if (!givenUp) pollLater();
}

connect("order-status", {
  onResult: showOrder,
  onCancelled: () => notify("The call was cancelled, but an order may still be under way. Ask your assistant how it stands."),
  onTeardown() {
    tornDown = true;
    clearTimeout(pollTimer);
  },
});
