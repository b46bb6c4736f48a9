// What both widgets draw. Strings become text nodes, never markup.

const byID = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter(Boolean));
  return node;
}

function button(label, onclick) {
  return Object.assign(element("button", "", label), { type: "button", onclick });
}

// notify replaces the notice. With no arguments it clears it.
function notify(...children) {
  byID("notice").replaceChildren(...children.filter(Boolean));
}

// linkButton has the host open a page, and gives the address as text if the host will not.
function linkButton(label, url) {
  const fallback = element("small", "", "Copy this address into your browser: ", element("code", "", url));
  const link = element("span", "link", button(label, async () => {
    if (!(await hostAgrees("ui/open-link", { url }))) link.append(fallback);
  }));
  return link;
}

function showRefusal(result) {
  const { message = "The result could not be read. Ask your assistant about it.", link_url } = result.structuredContent?.error ?? {};
  notify(message, link_url && linkButton("Open the wallet", link_url));
}

const unbroken = (text) => text.replaceAll(" ", "\u00a0");

const clockTime = (moment) => new Date(moment).toLocaleTimeString("en", { timeStyle: "short" });

// Flight times are written in the airport's own zone, so they are cut out of the text, not converted.
const airportTime = (moment) => moment.slice(11, 16);
const airportDay = (moment) =>
  new Date(moment.slice(0, 10)).toLocaleDateString("en", { weekday: "short", month: "short", day: "numeric", timeZone: "UTC" });

function segmentRow({ flightNumber, origin, destination, departsAt, arrivesAt, durationMinutes }) {
  const [departs, arrives] = [airportDay(departsAt), airportDay(arrivesAt)];
  const duration = unbroken(`${Math.floor(durationMinutes / 60)} h ${durationMinutes % 60} min`);
  const facts = [departs === arrives ? departs : `${departs}, lands ${arrives}`, duration, flightNumber];
  return element("li", "",
    element("strong", "", `${origin} ${airportTime(departsAt)} → ${destination} ${airportTime(arrivesAt)}`),
    element("small", "", facts.join(" · ")));
}

function itineraryView({ airline, cabin, travellers, segments, fareTerms }) {
  const party = travellers.length === 1 ? "1 traveller" : `${travellers.length} travellers`;
  const journeys = [["outbound", "Outbound"], ["return", "Return"]].map(([direction, label]) => {
    const flights = segments.filter((segment) => segment.direction === direction).map(segmentRow);
    return flights.length > 0 && element("div", "journey", element("small", "", label), element("ol", "", ...flights));
  });
  return element("div", "itinerary",
    element("h2", "", [`${airline} ${fareTerms.name}`, cabin.replaceAll("_", " "), unbroken(party)].join(" · ")),
    ...journeys,
    element("small", "", [fareTerms.baggage, fareTerms.changes, fareTerms.seat].join(" · ")));
}
