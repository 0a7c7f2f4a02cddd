//! Amounts of cores, memory and devices, under Kubernetes' names for them.

use std::fmt;

/// An amount in thousandths of a core, byte or device.
pub type Milli = u128;

/// A mebibyte.
pub const MIB: Milli = 1000 << 20;

/// An amount as Kubernetes would write it.
pub fn quantity(amount: Milli) -> String {
    match amount {
        _ if amount > 0 && amount.is_multiple_of(MIB) => format!("{}Mi", amount / MIB),
        _ if amount.is_multiple_of(1000) => (amount / 1000).to_string(),
        _ => format!("{amount}m"),
    }
}

/// Amounts by name. As a use, a missing name means none; as a limit, it means no limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resources(Vec<(Box<str>, Milli)>);

impl Resources {
    /// The amount of one resource.
    pub fn get(&self, name: &str) -> Milli {
        self.iter().find(|(found, _)| *found == name).map_or(0, |(_, amount)| amount)
    }

    /// Every amount, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Milli)> {
        self.0.iter().map(|(name, amount)| (&**name, *amount))
    }

    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds `count` times `other`.
    pub fn add(&mut self, other: &Self, count: u32) {
        for (name, amount) in other.iter().filter(|&(_, amount)| amount > 0 && count > 0) {
            let sum = self.slot(name);
            *sum = sum.saturating_add(amount.saturating_mul(count.into()));
        }
    }

    /// Takes `other` away, and drops the names that have none left.
    pub fn subtract(&mut self, other: &Self) {
        self.0.retain_mut(|(name, amount)| {
            *amount = amount.saturating_sub(other.get(name));
            *amount > 0
        });
    }

    /// Raises each amount to that in `other`.
    pub fn raise_to(&mut self, other: &Self) {
        for (name, amount) in other.iter() {
            let larger = self.slot(name);
            *larger = amount.max(*larger);
        }
    }

    /// Whether it has at least `other` of everything.
    pub fn covers(&self, other: &Self) -> bool {
        other.iter().all(|(name, amount)| amount <= self.get(name))
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add(other, 1);
        sum
    }

    pub(super) fn minus(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.subtract(other);
        rest
    }

    /// As a limit: how many times `each` fits beside `used`.
    pub(super) fn room_for(&self, each: &Self, used: &Self) -> u32 {
        let times =
            self.iter().filter_map(|(name, most)| most.saturating_sub(used.get(name)).checked_div(each.get(name)));
        times.min().and_then(|times| times.try_into().ok()).unwrap_or(u32::MAX)
    }

    /// As a limit: the names under which `more` does not fit beside `used`.
    pub(super) fn exceeded_by(&self, more: &Self, used: &Self) -> Vec<&str> {
        let exceeded = self.iter().filter(|&(name, most)| more.get(name) > most.saturating_sub(used.get(name)));
        exceeded.map(|(name, _)| name).collect()
    }

    /// As a limit: how far `used` is beyond it.
    pub(super) fn excess(&self, used: &Self) -> Self {
        used.only(&self.exceeded_by(used, &Self::default())).minus(self)
    }

    pub(super) fn only(&self, names: &[impl AsRef<str>]) -> Self {
        names.iter().map(|name| (name, self.get(name.as_ref()))).collect()
    }

    fn slot(&mut self, name: &str) -> &mut Milli {
        let index = self.0.binary_search_by(|(found, _)| (**found).cmp(name)).unwrap_or_else(|index| {
            self.0.insert(index, (name.into(), 0));
            index
        });
        &mut self.0[index].1
    }
}

/// Of two amounts with one name, the later counts.
impl<Name: AsRef<str>> FromIterator<(Name, Milli)> for Resources {
    fn from_iter<I: IntoIterator<Item = (Name, Milli)>>(amounts: I) -> Self {
        let mut resources = Self::default();
        amounts.into_iter().for_each(|(name, amount)| *resources.slot(name.as_ref()) = amount);
        resources
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let amounts: Vec<_> = self.iter().map(|(name, amount)| format!("{name}={}", quantity(amount))).collect();
        out.write_str(&amounts.join(","))
    }
}
