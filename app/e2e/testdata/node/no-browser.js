// Preloaded into a tool that would open the user's own browser through the package "open".
import { registerHooks } from "node:module";

registerHooks({
  resolve: (specifier, context, next) => next(specifier === "open" ? import.meta.url : specifier, context),
});

// In place of the browser's process, one that has already exited well.
export default async function open() {
  return { once: (event, listener) => event === "exit" && listener(0) };
}
