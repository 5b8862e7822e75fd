// Keeps the open model in the browser during a visit to the API page, and no longer.

const MARK = "shapeinfer-stash"; // in the tab's own storage, which has the entry's key
const STORE = "models";
const DAY = 24 * 60 * 60 * 1000;

/** Runs `work(store)` in one transaction, and gives the result of the request that it returns. */
function transact(work) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("shapeinfer");
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, "readwrite");
      const request = work(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  });
}

export async function stash(state) {
  const key = Date.now();
  await transact((store) => store.put(state, key));
  sessionStorage.setItem(MARK, key);
}

export const hasStash = () => sessionStorage.getItem(MARK) !== null;

/** What this tab has stashed, if anything. That is removed, and so is what closed tabs have left behind. */
export function takeStash() {
  const key = Number(sessionStorage.getItem(MARK));
  sessionStorage.removeItem(MARK);
  return transact((store) => {
    const found = store.get(key);
    store.delete(key);
    store.delete(IDBKeyRange.upperBound(Date.now() - DAY));
    return found;
  }).catch(() => undefined);
}
