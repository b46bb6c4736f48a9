// Choosing an offer only speaks to the model. The widget calls no tool.

let expiryTimers = [];

function stopTimers() {
  expiryTimers.forEach(clearTimeout);
  expiryTimers = [];
}

function offerCard(offer) {
  const validity = element("small", "", `Price valid until ${clockTime(offer.expiresAt)}`);
  let expired = false;
  const choose = button("Choose", async () => {
    choose.disabled = true;
    const text = `Please book the flight offer with quoteId ${offer.quoteId}, for ${offer.amountFormatted}.`;
    const sent = await hostAgrees("ui/message", { role: "user", content: [{ type: "text", text }] });
    choose.disabled = expired;
    notify(sent ? `Your assistant has been asked to book the ${offer.amountFormatted} offer.` : `To book it, tell your assistant: ${text}`);
    byID("notice").scrollIntoView({ block: "nearest" });
  });
  choose.ariaLabel = `Choose ${offer.fareTerms.name} for ${offer.amountFormatted}`;
  expiryTimers.push(setTimeout(() => {
    choose.disabled = expired = true;
    validity.textContent = "Expired. Search again for a new price.";
  }, Math.max(0, new Date(offer.expiresAt) - Date.now())));
  const price = element("strong", "amount", offer.amountFormatted);
  return element("li", "card offer", itineraryView(offer), element("div", "choice", price, choose, validity));
}

function showOffers(result) {
  stopTimers();
  const offers = result.structuredContent?.offers;
  byID("offers").replaceChildren(...(offers ?? []).map(offerCard));
  if (result.isError || !offers) showRefusal(result);
  else notify(offers.length === 0 && "No flights were found.");
}

connect("flight-offers", {
  onResult: showOffers,
  onCancelled: () => notify("The search was cancelled."),
  onTeardown: stopTimers,
});
