// What is kept for as long as the tab is open. A browser that blocks storage forgets on a reload.

// Several servers may share an origin behind one proxy.
const entry = (name) => `snowdepth ${name} for ${location.pathname}`;

export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(entry(name)));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    sessionStorage.setItem(entry(name), JSON.stringify(value));
  } catch {
    // The page works on without it.
  }
}
