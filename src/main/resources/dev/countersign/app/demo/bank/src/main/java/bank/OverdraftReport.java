package bank;

import java.util.List;

/** Counts the accounts that are below zero. */
final class OverdraftReport {
  static long overdrawn(List<Account> accounts) {
    return accounts.stream().filter(account -> account.balance() < 0).count();
  }
}
