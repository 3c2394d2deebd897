package bank;

/** A balance in cents. */
public final class Account {
  private long balance;

  public long balance() {
    return balance;
  }

  public void deposit(long cents) {
    requirePositive(cents);
    balance += cents;
  }

  public void withdraw(long cents) {
    requirePositive(cents);
    balance -= cents;
  }

  private static void requirePositive(long cents) {
    if (cents <= 0) {
      throw new IllegalArgumentException("not a positive amount");
    }
  }
}
